//! Imports in `src/` run one way: no file depends on itself through others, and each top-level module
//! uses only those below it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{Item, UseTree};

/// Each top-level module, and the others that it may import.
const LAYERS: [(&str, &[&str]); 19] = [
    ("model", &[]),
    ("metrics", &[]),
    ("signals", &[]),
    ("tls", &[]),
    ("dial", &["tls"]),
    ("agent", &["model", "dial", "signals"]),
    ("client", &["model", "tls"]),
    ("store", &["model", "metrics"]),
    ("k8s", &["model", "metrics", "tls"]),
    ("backup_store", &["model", "agent", "k8s"]),
    ("diagnosis", &["model", "dial", "k8s"]),
    (
        "api",
        &[
            "model",
            "metrics",
            "dial",
            "k8s",
            "store",
            "backup_store",
            "diagnosis",
            "capacity",
            "binding",
        ],
    ),
    ("bridge", &["model", "metrics", "k8s", "store"]),
    ("capacity", &["model"]),
    ("mirror", &["model", "k8s", "capacity"]),
    ("pods", &["model", "k8s", "capacity", "mirror"]),
    ("kubelet", &["model", "tls", "k8s", "pods"]),
    ("binding", &["model", "metrics", "k8s", "mirror", "pods"]),
    (
        "etcd",
        &[
            "model",
            "metrics",
            "tls",
            "dial",
            "agent",
            "k8s",
            "binding",
            "backup_store",
        ],
    ),
];

/// A module's path from the crate's root, such as `["etcd", "job"]`.
type ModulePath = Vec<String>;
/// For each file's module, the modules that it imports from. Tests are left out.
type Imports = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

/// Reads a module and those in files below it, and notes every path that each one uses.
fn read_module(module: ModulePath, used: &mut Imports) {
    let base = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .join(module.join("/"));
    let candidates = [
        base.with_extension("rs"),
        base.join("mod.rs"),
        base.join("lib.rs"),
    ];
    let file = candidates.iter().find(|path| path.exists()).unwrap();

    let mut paths = BTreeSet::new();
    for item in syn::parse_file(&fs::read_to_string(file).unwrap())
        .unwrap()
        .items
    {
        match item {
            Item::Use(item) => collect_paths(&item.tree, module.clone(), &mut paths),
            Item::Mod(child) if child.content.is_none() && !is_conditional(&child.attrs) => {
                read_module(
                    [module.clone(), vec![child.ident.to_string()]].concat(),
                    used,
                );
            }
            _ => {}
        }
    }
    used.insert(module, paths);
}

fn is_conditional(attributes: &[syn::Attribute]) -> bool {
    attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("cfg"))
}

/// Another crate's path ends up below the importing module, where it matches no other module.
fn collect_paths(tree: &UseTree, mut path: ModulePath, paths: &mut BTreeSet<ModulePath>) {
    match tree {
        UseTree::Path(step) => {
            match step.ident.to_string().as_str() {
                "crate" => path.clear(),
                "super" => path.truncate(path.len() - 1),
                "self" => {}
                name => path.push(name.into()),
            }
            collect_paths(&step.tree, path, paths);
        }
        UseTree::Group(group) => {
            for tree in &group.items {
                collect_paths(tree, path.clone(), paths);
            }
        }
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
            path.push(ident.to_string());
            paths.insert(path);
        }
        UseTree::Glob(_) => {
            paths.insert(path);
        }
    }
}

fn imports() -> Imports {
    let mut used = Imports::new();
    read_module(Vec::new(), &mut used);

    let mut imports = Imports::new();
    for (module, paths) in &used {
        let imported = imports.entry(module.clone()).or_default();
        for path in paths {
            let mut source = path.clone();
            while !used.contains_key(&source) {
                source.pop();
            }
            imported.insert(source);
        }
        imported.remove(module);
    }
    imports
}

#[test]
fn each_module_imports_only_the_layers_below_it() {
    let layers = BTreeMap::from(LAYERS);
    for (module, imported) in imports() {
        let Some(layer) = module.first().filter(|layer| *layer != "cli") else {
            continue;
        };
        for source in imported {
            let is_allowed =
                source[0] == *layer || layers[layer.as_str()].contains(&source[0].as_str());
            assert!(
                is_allowed,
                "{} imports {}",
                module.join("::"),
                source.join("::")
            );
        }
    }
}

#[test]
fn no_files_import_each_other() {
    let mut imports = imports();
    // What imports nothing that is left, or is imported by nothing that is left, is in no cycle.
    loop {
        let left = imports.clone();
        imports.retain(|module, imported| {
            let imports_one = imported.iter().any(|source| left.contains_key(source));
            imports_one && left.values().any(|sources| sources.contains(module))
        });
        if imports.len() == left.len() {
            break;
        }
    }
    let in_cycles: Vec<_> = imports.keys().map(|module| module.join("::")).collect();
    assert!(
        in_cycles.is_empty(),
        "these import each other: {in_cycles:#?}"
    );
}
