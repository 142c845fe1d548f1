//! A certificate's files, which are watched for a renewed one.

use bevy_throng_net::websocket::{Certificate, TlsError};
use std::{
    io,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError, Weak},
    time::{Duration, SystemTime},
};

const PERIOD: Duration = Duration::from_secs(1);

/// The text of the chain and of the key, or why one cannot be read.
type Pems = Result<[Vec<u8>; 2], String>;

/// Where a chain and its private key are.
#[derive(Clone, Debug)]
pub(crate) struct CertificateFiles {
    pub(crate) chain: PathBuf,
    pub(crate) key: PathBuf,
}

impl CertificateFiles {
    fn read(&self) -> Pems {
        let read = |path: &PathBuf| {
            std::fs::read(path).map_err(|cause| format!("{}: {cause}", path.display()))
        };
        Ok([read(&self.chain)?, read(&self.key)?])
    }

    fn parse(&self, pems: &Pems) -> Result<Certificate, String> {
        let [chain, key] = pems.as_ref().map_err(String::clone)?;
        Certificate::from_pem(chain, key).map_err(|cause| {
            let [chain, key] = [&self.chain, &self.key].map(|path| path.display());
            match cause {
                TlsError::PrivateKey => format!("{key}: {cause}"),
                TlsError::Mismatch | TlsError::Refused(_) => format!("{chain} and {key}: {cause}"),
                _ => format!("{chain}: {cause}"),
            }
        })
    }

    /// Returns the certificate, and what finds its successors.
    pub(crate) fn open(self) -> Result<(Certificate, Renewals), String> {
        let pems = self.read();
        let certificate = self.parse(&pems)?;
        let renewals = Renewals::default();
        let watcher = Watcher {
            files: self,
            seen: pems.clone(),
            served: pems,
            expires: Some(certificate.expires()),
            complaint: None,
        };
        watcher
            .spawn(Arc::downgrade(&renewals.0))
            .map_err(|cause| format!("the certificate's files cannot be watched: {cause}"))?;
        Ok((certificate, renewals))
    }
}

/// Where a renewed certificate waits for the server. Dropping it ends the watch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Renewals(Arc<Mutex<Option<Certificate>>>);

impl Renewals {
    pub(crate) fn take(&self) -> Option<Certificate> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

struct Watcher {
    files: CertificateFiles,
    /// At the last look.
    seen: Pems,
    served: Pems,
    /// `None` once its passing has been logged.
    expires: Option<SystemTime>,
    /// What was last logged about the files.
    complaint: Option<String>,
}

impl Watcher {
    /// It has a thread, so that a slow disk holds up no tick.
    fn spawn(mut self, renewals: Weak<Mutex<Option<Certificate>>>) -> io::Result<()> {
        let watch = move || {
            while let Some(renewals) = renewals.upgrade() {
                if let Some(renewed) = self.look() {
                    *renewals.lock().unwrap_or_else(PoisonError::into_inner) = Some(renewed);
                }
                std::thread::sleep(PERIOD);
            }
        };
        let thread = std::thread::Builder::new().name("certificate".into());
        thread.spawn(watch).map(drop)
    }

    fn look(&mut self) -> Option<Certificate> {
        if (self.expires.take_if(|end| *end < SystemTime::now())).is_some() {
            let chain = self.files.chain.display();
            tracing::error!("{chain}: the certificate has expired, so no client can connect");
        }
        let pems = self.files.read();
        // A chain that is being written can look whole between two of its certificates.
        let has_settled = std::mem::replace(&mut self.seen, pems) == self.seen;
        if !has_settled || self.seen == self.served {
            self.complaint = None;
            return None;
        }
        // Files that were refused are tried again, since their time may come.
        match self.files.parse(&self.seen) {
            Ok(certificate) => {
                tracing::info!(
                    "{}: the new certificate is served",
                    self.files.chain.display()
                );
                self.served.clone_from(&self.seen);
                self.expires = Some(certificate.expires());
                Some(certificate)
            }
            Err(cause) => {
                if self.complaint.as_ref() != Some(&cause) {
                    tracing::warn!("{cause}; the earlier certificate is still served");
                }
                self.complaint = Some(cause);
                None
            }
        }
    }
}
