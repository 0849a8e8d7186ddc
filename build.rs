//! The migrations and the console are embedded, so a change to either must rebuild the binary.

fn main() {
    println!("cargo::rerun-if-changed=migrations");
    // Naming a folder that does not exist would rebuild every time.
    if std::path::Path::new("web/dist").exists() {
        println!("cargo::rerun-if-changed=web/dist");
    } else if std::path::Path::new("web").exists() {
        println!("cargo::rerun-if-changed=web");
    }
}
