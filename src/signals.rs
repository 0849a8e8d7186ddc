//! The signals that ask the process to stop. Each is listened for from the call on, and not only
//! once its future is awaited.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{ctrl_c, ctrl_close};

/// SIGTERM, or on Windows the closing of the console.
pub fn terminate() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut listener = signal(SignalKind::terminate())?;
    #[cfg(windows)]
    let mut listener = ctrl_close()?;
    Ok(async move {
        listener.recv().await;
    })
}

/// Ctrl-C.
pub fn interrupt() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut listener = signal(SignalKind::interrupt())?;
    #[cfg(windows)]
    let mut listener = ctrl_c()?;
    Ok(async move {
        listener.recv().await;
    })
}
