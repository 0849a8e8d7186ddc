//! Runs the manual's commands as they are printed.

use super::server::Tapestry;

impl Tapestry {
    /// Runs the first commands under a heading of `page`, after `setup`, and returns their output.
    /// They run on a terminal, on which every question is answered with a yes.
    pub async fn follow(&self, page: &str, heading: &str, setup: &str) -> String {
        let (_, section) = page.split_once(&format!("# {heading}\n")).unwrap();
        let (_, block) = section.split_once("```sh\n").unwrap();
        let (commands, _) = block.split_once("```").unwrap();

        let mut cli = self.cli();
        cli.variables
            .insert("KUBECONFIG", self.variables["KUBECONFIG"].clone());
        let kubectl = format!(
            "kubectl() {{ command kubectl -n {} \"$@\"; }}",
            self.namespace
        );
        let mut running = cli.start_script_on_terminal(&format!("{kubectl}\n{setup}\n{commands}"));
        running.type_in("y\n").await;
        running.end().await.expect(0, "").out
    }
}
