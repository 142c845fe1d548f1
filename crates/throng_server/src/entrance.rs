//! Where and how a server takes clients.

use crate::{
    Fault,
    renewal::{CertificateFiles, Renewals},
};
use bevy_app::App;
use bevy_throng_net::{
    Admission,
    websocket::{self, ListenError, ListenSettings, is_local},
};
use clap::Args;
use std::{
    net::{AddrParseError, SocketAddr},
    path::PathBuf,
    str::FromStr,
};

/// An address to listen on, and what guards it.
#[derive(Clone, Debug)]
pub struct Entrance {
    /// Port 0 picks a free one.
    pub address: SocketAddr,
    /// TLS and origins.
    pub settings: ListenSettings,
    pub(crate) renewals: Renewals,
}

/// The command line's part in an [`Entrance`].
#[derive(Args)]
pub struct EntranceFlags {
    /// Speaks wss:// with this chain of certificates, in PEM; a renewed one needs no restart
    #[arg(long, value_name = "FILE", requires = "private_key")]
    certificate: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "certificate")]
    private_key: Option<PathBuf>,
    /// Listens beyond loopback without TLS, as behind a proxy that speaks it
    #[arg(long, conflicts_with = "certificate")]
    cleartext: bool,
    /// Takes browsers only from these pages, each such as `https://game.example.org`
    #[arg(long, value_name = "ORIGIN")]
    origin: Vec<String>,
}

impl EntranceFlags {
    /// Reads the certificate, and begins to watch its files.
    pub fn at(&self, address: SocketAddr) -> Result<Entrance, Fault> {
        let mut settings = ListenSettings::default();
        (settings.allows_cleartext, settings.origins) = (self.cleartext, self.origin.clone());
        let mut renewals = Renewals::default();
        if let Some((chain, key)) = self.certificate.clone().zip(self.private_key.clone()) {
            let certificate;
            (certificate, renewals) = CertificateFiles { chain, key }.open()?;
            settings.certificate = Some(certificate);
        }
        Ok(Entrance {
            address,
            settings,
            renewals,
        })
    }
}

impl FromStr for Entrance {
    type Err = AddrParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self {
            address: text.parse()?,
            settings: ListenSettings::default(),
            renewals: Renewals::default(),
        })
    }
}

impl Entrance {
    /// Makes the clients' app listen, and returns where. It completes the address that clients are sent
    /// to, which is that one if it is empty.
    pub(crate) fn open(
        self,
        front: &mut App,
        advertised: &mut String,
    ) -> Result<SocketAddr, Fault> {
        let is_keyless = matches!(front.world().get_resource(), Some(Admission::Anyone));
        let is_secure = self.settings.certificate.is_some();
        front.insert_resource(self.settings);
        let address = websocket::listen(front, self.address).map_err(|error| match error {
            ListenError::NeedsTokens(_) => format!("{error}: set THRONG_TOKEN_KEY"),
            ListenError::NeedsCertificate(_) => format!(
                "{error}: give --certificate and --private-key, or --cleartext behind a proxy with TLS"
            ),
            _ => error.to_string(),
        })?;
        if advertised.is_empty() {
            *advertised = address.to_string();
        } else if is_keyless && !is_local(advertised) {
            let cause = "can be reached from other machines, which needs a token key";
            return Err(format!("{advertised} {cause}: set THRONG_TOKEN_KEY").into());
        }
        if is_secure && !advertised.contains("://") {
            advertised.insert_str(0, "wss://");
        }
        Ok(address)
    }
}
