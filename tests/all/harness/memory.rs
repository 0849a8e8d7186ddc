//! How much memory a process has.

/// The most resident memory that a process has had, or None if it has exited.
pub fn peak_mebibytes(process: u32) -> Option<f64> {
    mebibytes_in_status(process, "VmHWM:")
}

/// A line of the process's status in `/proc`.
pub fn mebibytes_in_status(process: u32, label: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let (_, after_label) = status.split_once(label)?;
    let kibibytes: f64 = after_label.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes / 1024.0)
}
