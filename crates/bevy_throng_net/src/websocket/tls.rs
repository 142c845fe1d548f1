//! Certificates, and a stream that may be encrypted and never blocks.

use rustls::{
    ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig, ServerConnection,
    crypto::{self, CryptoProvider},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject},
    sign::CertifiedKey,
};
use std::{
    error::Error,
    fmt,
    io::{self, ErrorKind, Read, Write},
    net::TcpStream,
    sync::{Arc, OnceLock},
    time::SystemTime,
};
use x509_cert::der::Decode;

/// Why a certificate cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TlsError {
    /// The text holds no certificate, or a damaged one.
    #[error("no certificate in PEM could be read")]
    Certificate,
    /// The text holds no private key, or one that needs a password.
    #[error("no private key in PEM, without a password, could be read")]
    PrivateKey,
    /// The two do not belong together.
    #[error("the private key is not the certificate's")]
    Mismatch,
    /// The key belongs to a certificate that is not the first.
    #[error("the chain is in the wrong order: the server's own certificate must come first")]
    Order,
    /// A certificate of the chain has ended.
    #[error("the certificate `{subject}` expired at {time}")]
    Expired {
        /// Whom it was issued to.
        subject: String,
        /// When it ended, in UTC.
        time: String,
    },
    /// A certificate of the chain has yet to begin.
    #[error("the certificate `{subject}` is not valid until {time}")]
    NotYetValid {
        /// Whom it was issued to.
        subject: String,
        /// When it begins, in UTC.
        time: String,
    },
    /// `rustls` has refused them for this reason.
    #[error("{0}")]
    Refused(String),
}

/// The process's own, if the game has installed one.
fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "the other provider is a far larger build in C")]
    let ring = || crypto::ring::default_provider().into();
    CryptoProvider::get_default().cloned().unwrap_or_else(ring)
}

fn refusal(error: rustls::Error) -> TlsError {
    match error {
        rustls::Error::InconsistentKeys(_) => TlsError::Mismatch,
        error => TlsError::Refused(error.to_string()),
    }
}

fn without_bom(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, TlsError> {
    let all = CertificateDer::pem_slice_iter(without_bom(pem)).collect::<Result<Vec<_>, _>>();
    let all = all.ok().filter(|all| !all.is_empty());
    all.ok_or(TlsError::Certificate)
}

/// When a certificate ends, if it is valid now.
fn end_of(certificate: &CertificateDer) -> Result<SystemTime, TlsError> {
    let parsed = x509_cert::Certificate::from_der(certificate)
        .map_err(|cause| TlsError::Refused(format!("a certificate cannot be read: {cause}")))?;
    let subject = parsed.tbs_certificate.subject.to_string();
    let validity = parsed.tbs_certificate.validity;
    let now = SystemTime::now();
    if now < validity.not_before.to_system_time() {
        let time = validity.not_before.to_string();
        Err(TlsError::NotYetValid { subject, time })
    } else if now > validity.not_after.to_system_time() {
        let time = validity.not_after.to_string();
        Err(TlsError::Expired { subject, time })
    } else {
        Ok(validity.not_after.to_system_time())
    }
}

/// What a server shows its clients, with its private key.
#[derive(Clone)]
pub struct Certificate {
    config: Arc<ServerConfig>,
    expires: SystemTime,
}

impl Certificate {
    /// From the chain, which begins with the server's own certificate, and the private key. All of the
    /// chain must be valid now.
    pub fn from_pem(chain: &[u8], private_key: &[u8]) -> Result<Self, TlsError> {
        let chain = certificates(chain)?;
        let key = PrivateKeyDer::from_pem_slice(without_bom(private_key));
        let key = key.map_err(|_| TlsError::PrivateKey)?;
        let fits = |certificate: &CertificateDer<'static>| {
            CertifiedKey::from_der(vec![certificate.clone()], key.clone_key(), &provider()).is_ok()
        };
        if chain.iter().position(fits).is_some_and(|place| place > 0) {
            return Err(TlsError::Order);
        }
        let ends = chain.iter().map(end_of).collect::<Result<Vec<_>, _>>()?;
        let config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
        Ok(Self {
            config: config.map_err(refusal)?.into(),
            expires: ends.into_iter().min().ok_or(TlsError::Certificate)?,
        })
    }

    /// When the first certificate of the chain to end does so. Put a renewed one in the
    /// [`ListenSettings`](super::ListenSettings) before then.
    pub fn expires(&self) -> SystemTime {
        self.expires
    }

    pub(super) fn accept(&self, tcp: TcpStream) -> io::Result<Stream> {
        let tls = ServerConnection::new(self.config.clone()).map_err(io::Error::other)?;
        let tls = Some(Box::new(tls.into()));
        Ok(Stream { tcp, tls })
    }
}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Certificate(..)")
    }
}

/// Where `SSL_CERT_DIR` is set too, its authorities would hide that this file gave none.
fn check_named_file() -> Result<(), TlsError> {
    let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let blame = |cause: &dyn Error| {
        TlsError::Refused(format!("SSL_CERT_FILE: {}: {cause}", path.display()))
    };
    let pem = std::fs::read(&path).map_err(|cause| blame(&cause))?;
    let mut all = CertificateDer::pem_slice_iter(without_bom(&pem));
    match all.any(|certificate| certificate.is_ok()) {
        true => Ok(()),
        false => Err(blame(&TlsError::Certificate)),
    }
}

/// The certificates that a native client trusts to vouch for a server.
#[derive(Clone, Debug)]
pub struct Authorities(Arc<ClientConfig>);

impl Authorities {
    /// These and no others.
    pub fn from_pem(pem: &[u8]) -> Result<Self, TlsError> {
        let mut roots = RootCertStore::empty();
        for certificate in certificates(pem)? {
            roots.add(certificate).map_err(refusal)?;
        }
        Self::of(roots)
    }

    /// Those of the system, or of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
    pub(super) fn system() -> Result<Self, TlsError> {
        static SYSTEM: OnceLock<Result<Authorities, TlsError>> = OnceLock::new();
        let load = || {
            check_named_file()?;
            let (found, mut roots) = (
                rustls_native_certs::load_native_certs(),
                RootCertStore::empty(),
            );
            roots.add_parsable_certificates(found.certs);
            match (roots.is_empty(), found.errors.first()) {
                (true, Some(error)) => Err(TlsError::Refused(error.to_string())),
                _ => Self::of(roots),
            }
        };
        SYSTEM.get_or_init(load).clone()
    }

    fn of(roots: RootCertStore) -> Result<Self, TlsError> {
        let builder = ClientConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .map_err(refusal)?;
        let config = builder.with_root_certificates(roots).with_no_client_auth();
        Ok(Self(config.into()))
    }

    /// Returns when the server has proved to be this host. The socket must block.
    pub(super) fn connect(&self, host: &str, mut tcp: TcpStream) -> Result<Stream, Box<dyn Error>> {
        let mut tls =
            ClientConnection::new(self.0.clone(), ServerName::try_from(host)?.to_owned())?;
        while tls.is_handshaking() {
            tls.complete_io(&mut tcp)
                .map_err(|error| match error.kind() {
                    ErrorKind::WouldBlock | ErrorKind::TimedOut => super::socket::SILENT.into(),
                    _ => format!("TLS has failed: {error}"),
                })?;
        }
        let tls = Some(Box::new(tls.into()));
        Ok(Stream { tcp, tls })
    }
}

/// `rustls::StreamOwned` would not read while it cannot write, and so miss a slow client's heartbeats.
pub(super) struct Stream {
    pub(super) tcp: TcpStream,
    tls: Option<Box<Connection>>,
}

impl Stream {
    pub(super) fn clear(tcp: TcpStream) -> Self {
        Self { tcp, tls: None }
    }
}

fn send_records(tls: &mut Connection, tcp: &mut TcpStream) -> io::Result<()> {
    while tls.wants_write() {
        if tls.write_tls(tcp)? == 0 {
            return Err(ErrorKind::WriteZero.into());
        }
    }
    Ok(())
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else {
            return self.tcp.read(buffer);
        };
        // A peer could go on sending records that hold nothing.
        for _ in 0..16 {
            match tls.reader().read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
            let _ = send_records(tls, &mut self.tcp);
            if tls.read_tls(&mut self.tcp)? == 0 {
                return Ok(0);
            }
            if let Err(error) = tls.process_new_packets() {
                let _ = send_records(tls, &mut self.tcp);
                return Err(io::Error::new(ErrorKind::InvalidData, error));
            }
        }
        Err(ErrorKind::WouldBlock.into())
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else {
            return self.tcp.write(bytes);
        };
        send_records(tls, &mut self.tcp)?;
        tls.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let tls = self.tls.as_mut();
        tls.map_or(Ok(()), |tls| send_records(tls, &mut self.tcp))
    }
}
