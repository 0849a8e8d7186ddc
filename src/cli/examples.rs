//! The examples that end each `--help`. A test parses every one.

use clap::Command;

const EXIT_STATUS: &str = "\
The exit status of a command that calls a server is 0 if it succeeded, 2 for wrong arguments, 3 if it
was refused, 4 if it failed, 5 if it timed out, and 6 if the server did not answer.
TAPESTRY_URL and TAPESTRY_TOKEN take the place of `login`, for pipelines.";

/// Each command, by its name after `tapestry`, and its examples.
const EXAMPLES: &[(&str, &[&str])] = &[
    (
        "",
        &[
            "tapestry login https://tapestry.example.com",
            "tapestry apply -f orders.yaml --wait",
            "tapestry status orders",
        ],
    ),
    (
        "login",
        &[
            "tapestry login https://tapestry.example.com",
            "tapestry login https://tapestry.example.com --device --context prod -n shop",
            "tapestry login https://10.0.0.7:8443 --ca-file ca.crt --token - <token.txt",
        ],
    ),
    (
        "logout",
        &[
            "tapestry logout",
            "tapestry logout --context staging --forget",
        ],
    ),
    (
        "whoami",
        &["tapestry whoami", "tapestry whoami --show-token"],
    ),
    (
        "context",
        &["tapestry context", "tapestry context prod -n shop"],
    ),
    (
        "get",
        &[
            "tapestry get clusters -A -o wide",
            "tapestry get etcd orders -o yaml",
            "tapestry get backups -l tapestry.io/schedule=nightly --watch",
            "tapestry get objects main",
        ],
    ),
    ("status", &["tapestry status orders -n shop"]),
    (
        "logs",
        &[
            "tapestry logs orders --tail 20",
            "tapestry logs orders orders-1a2b3c4d5e-1 --previous",
        ],
    ),
    (
        "history",
        &[
            "tapestry history orders --since 2h",
            "tapestry history user/carts",
        ],
    ),
    (
        "credentials",
        &[
            "variables=$(tapestry credentials orders --dir pki) && eval \"$variables\"",
            "tapestry credentials user/carts --dir carts",
        ],
    ),
    (
        "apply",
        &[
            "tapestry apply -f orders.yaml --wait",
            "tapestry apply -f manifests/ --dry-run",
            "kubectl kustomize . | tapestry apply -f - --timeout 10m",
        ],
    ),
    ("diff", &["tapestry diff -f manifests/"]),
    (
        "delete",
        &[
            "tapestry delete cluster orders --wait",
            "tapestry delete -f manifests/ --yes --ignore-not-found",
        ],
    ),
    (
        "bind",
        &["tapestry bind edge --kubeconfig ~/.kube/config --context edge-admin --wait"],
    ),
    (
        "wait",
        &["tapestry wait 019b76da-a800-7c3e-9d5b-2f6e1c0a4b7d --timeout 10m"],
    ),
    ("scale", &["tapestry scale orders 5 --wait"]),
    ("upgrade", &["tapestry upgrade orders 3.6.18 --wait"]),
    (
        "backup",
        &[
            "tapestry backup orders --wait",
            "tapestry backup orders --store main --name before-upgrade --verify",
        ],
    ),
    (
        "restore",
        &[
            "tapestry restore orders --from before-upgrade --wait",
            "tapestry restore orders --to \"10m ago\" --prefix /shop/carts/ --dry-run",
            "tapestry restore orders --to 2026-12-27T14:02:59Z --as orders-copy --size 1",
        ],
    ),
    ("restart", &["tapestry restart orders --wait"]),
    ("defragment", &["tapestry defragment orders --wait"]),
    (
        "rotate-ca",
        &[
            "tapestry rotate-ca orders --wait",
            "tapestry rotate-ca orders --stage trust --wait",
        ],
    ),
    (
        "replace",
        &["tapestry replace orders orders-1a2b3c4d5e-1 --wait"],
    ),
    ("accept", &["tapestry accept orders CHOICE --wait"]),
    ("discard", &["tapestry discard orders orders-1a2b3c4d5e-1"]),
    ("pause", &["tapestry pause orders --wait"]),
    ("resume", &["tapestry resume orders --wait"]),
    ("run", &["tapestry run nightly --wait"]),
    ("rotate", &["tapestry rotate carts --wait"]),
    (
        "retry",
        &[
            "tapestry retry binding/edge --wait",
            "tapestry retry store/main",
            "tapestry retry backup/nightly --wait",
        ],
    ),
    ("cancel", &["tapestry cancel rewind --wait"]),
    (
        "completions",
        &[
            "source <(tapestry completions bash)",
            "tapestry completions zsh >~/.zfunc/_tapestry",
            "tapestry completions fish >~/.config/fish/completions/tapestry.fish",
        ],
    ),
    (
        "serve",
        &["tapestry serve --database-url postgres://tapestry@localhost/tapestry --log-format text"],
    ),
    (
        "token",
        &["tapestry token --role shop:editor --ttl 24h --subject shop-pipeline"],
    ),
    (
        "crds",
        &["tapestry crds | kubectl apply --server-side -f -"],
    ),
    ("openapi", &["tapestry openapi >openapi.json"]),
    ("reference", &["tapestry reference docs/reference"]),
    (
        "agent",
        &["tapestry agent check --task task.json --report report.json"],
    ),
    ("archive", &["tapestry archive windows copy"]),
    ("archive windows", &["tapestry archive windows copy"]),
    (
        "archive snapshot",
        &["tapestry archive snapshot copy snapshot.db --latest --identity key.txt"],
    ),
];

/// Gives the program and all its subcommands their examples.
pub fn add_to(program: Command) -> Command {
    let help = format!("{}\n\n{EXIT_STATUS}", text_for(""));
    add_below(program, "").after_help(help)
}

fn add_below(command: Command, path: &str) -> Command {
    command.mut_subcommands(|subcommand| {
        let path = format!("{path} {}", subcommand.get_name());
        let path = path.trim_start();
        add_below(subcommand, path).after_help(text_for(path))
    })
}

fn text_for(path: &str) -> String {
    let found = EXAMPLES.iter().find(|(name, _)| *name == path);
    let examples = found.map(|(_, examples)| *examples).unwrap_or_default();
    format!("Examples:\n  {}", examples.join("\n  "))
}
