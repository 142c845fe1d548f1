//! TLS to the database, by libpq's parameters.

use crate::{ClusterError, ledger::Result};
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use std::{fmt::Display, sync::Arc};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Clone, Default)]
pub(super) struct Options {
    mode: Option<String>,
    roots: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

impl Options {
    pub(super) fn names_files(&self) -> bool {
        self.certificate.is_some() || self.roots.as_ref().is_some_and(|roots| roots != "system")
    }

    pub(super) fn slot(&mut self, parameter: &str) -> Option<&mut Option<String>> {
        match parameter {
            "sslmode" => Some(&mut self.mode),
            "sslrootcert" => Some(&mut self.roots),
            "sslcert" => Some(&mut self.certificate),
            "sslkey" => Some(&mut self.key),
            _ => None,
        }
    }
}

fn refusal(cause: impl Display) -> ClusterError {
    ClusterError::Setting(cause.to_string())
}

fn in_file<E: Display>(path: &str) -> impl FnOnce(E) -> ClusterError {
    move |cause| ClusterError::File(path.into(), cause.to_string())
}

fn read_certificates(path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let all: Vec<_> = all.map_err(in_file(path))?;
    match all.is_empty() {
        true => Err(in_file(path)("it holds no certificate in PEM")),
        false => Ok(all),
    }
}

fn system_roots() -> Result<Vec<CertificateDer<'static>>> {
    let found = rustls_native_certs::load_native_certs();
    // Where `SSL_CERT_DIR` is set too, its authorities would hide that this file gave none.
    if let Some(path) = std::env::var("SSL_CERT_FILE")
        .ok()
        .filter(|path| !path.is_empty())
    {
        read_certificates(&path).map_err(|cause| refusal(format!("SSL_CERT_FILE: {cause}")))?;
    }
    Ok(found.certs)
}

fn read_roots(path: Option<&str>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match path {
        None | Some("system") => system_roots()?,
        Some(path) => read_certificates(path)?,
    });
    match roots.is_empty() {
        true => Err(refusal(
            "no authority is known that could vouch for the database: name one with `sslrootcert`",
        )),
        false => Ok(roots),
    }
}

/// Unless it is told otherwise, it verifies in full any database that is not on this machine.
pub(super) fn connector(options: &Options, is_local: bool) -> Result<(SslMode, MakeRustlsConnect)> {
    let has_roots = options.roots.is_some();
    let default = match is_local && !has_roots && options.certificate.is_none() {
        true => "disable",
        false => "verify-full",
    };
    let name = options.mode.as_deref().unwrap_or(default);
    let (mode, checks_issuer) = match name {
        "disable" => (SslMode::Disable, false),
        "allow" | "prefer" => (SslMode::Prefer, has_roots),
        "require" => (SslMode::Require, has_roots),
        "verify-ca" | "verify-full" => (SslMode::Require, true),
        _ => {
            return Err(refusal(
                "`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full",
            ));
        }
    };
    let roots = options.roots.as_deref();
    #[allow(deprecated, reason = "the post-quantum provider is a far larger build")]
    let provider = Arc::new(crypto::ring::default_provider());
    let verifier = Verifier {
        roots: checks_issuer.then(|| read_roots(roots)).transpose()?,
        // A public authority vouches for anyone's own name, so its word alone would prove nothing.
        checks_name: name == "verify-full"
            || (checks_issuer && roots.is_none_or(|roots| roots == "system")),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(refusal)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match (&options.certificate, &options.key) {
        (None, None) => builder.with_no_client_auth(),
        (Some(chain), Some(key)) => builder
            .with_client_auth_cert(
                read_certificates(chain)?,
                PrivateKeyDer::from_pem_file(key).map_err(in_file(key))?,
            )
            .map_err(in_file(key))?,
        _ => return Err(refusal("`sslcert` and `sslkey` need each other")),
    };
    // `sslnegotiation=direct` needs it.
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok((mode, MakeRustlsConnect::new(config)))
}

/// The checks of rustls, of which the weaker modes leave some out.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verdict<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        if let Some(roots) = &self.roots {
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, algorithms)?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
