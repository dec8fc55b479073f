//! The address of a repository's page. It is kept, so that an open tab finds a server that was started again.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::OpenOptionsExt;

use base64::Engine;
use ralph_core::{Error, Project, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Address {
    pub(super) port: u16,
    /// The first part of every path. A cookie would also be sent to each other server on 127.0.0.1.
    pub(super) secret: String,
}

impl Address {
    pub(crate) fn url(&self) -> String {
        format!("http://{}/{}/", self.host(), self.secret)
    }

    pub(super) fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }
}

pub(crate) enum Claim {
    Won(Claimed),
    ServedElsewhere(Address),
}

/// The right to serve the page, until this is dropped.
pub(crate) struct Claimed {
    pub address: Address,
    pub listener: TcpListener,
    _locked_file: File,
}

impl Claim {
    pub(crate) fn for_project(project: &Project) -> Result<Self> {
        let path = project.page_address_file();
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).map_err(Error::at_path(folder))?;
        }
        let mut options = File::options();
        options.create(true).read(true).append(true).mode(0o600);
        let mut file = options.open(&path).map_err(Error::at_path(&path))?;
        let stored: Option<Address> = serde_json::from_reader(&file).ok();
        match (file.try_lock(), &stored) {
            (Ok(()), _) => {}
            (Err(TryLockError::WouldBlock), Some(address)) => {
                return Ok(Self::ServedElsewhere(address.clone()));
            }
            (Err(error), _) => return Err(Error::at_path(&path)(error.into())),
        }
        let (listener, address) = match stored.and_then(listen_again) {
            Some(as_before) => as_before,
            None => listen_anew()?,
        };
        file.set_len(0)?;
        write!(file, "{}", serde_json::json!(address)).map_err(Error::at_path(&path))?;
        Ok(Self::Won(Claimed {
            address,
            listener,
            _locked_file: file,
        }))
    }
}

/// `None` if another program has the port. An open tab may have sent the secret there, so that is not used again.
fn listen_again(address: Address) -> Option<(TcpListener, Address)> {
    Some((
        TcpListener::bind((Ipv4Addr::LOCALHOST, address.port)).ok()?,
        address,
    ))
}

fn listen_anew() -> Result<(TcpListener, Address)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = Address {
        port: listener.local_addr()?.port(),
        secret: new_secret()?,
    };
    Ok((listener, address))
}

pub(super) fn new_secret() -> Result<String> {
    let mut bytes = [0; 18];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(base64::engine::general_purpose::URL_SAFE.encode(bytes))
}
