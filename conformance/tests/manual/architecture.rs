//! The import rules of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use sampleprof_conformance::workspace_root;
use syn::visit::{self, Visit};
use walkdir::WalkDir;

/// The path of a module or item, from the root of its crate.
type ItemPath = Vec<String>;

/// Collects the paths that a file uses, except in its unit tests.
#[derive(Default)]
struct PathCollector(Vec<ItemPath>);

impl PathCollector {
    fn collect_use_tree(&mut self, mut prefix: ItemPath, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                self.collect_use_tree(prefix, &path.tree);
            }
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                prefix.extend((ident != "self").then(|| ident.to_string()));
                self.0.push(prefix);
            }
            syn::UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.collect_use_tree(prefix.clone(), tree));
            }
            _ => self.0.push(prefix),
        }
    }
}

impl Visit<'_> for PathCollector {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.collect_use_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.0.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// Maps each module of the crate in `directory` to the modules that it imports from.
fn build_import_graph(directory: &str) -> BTreeMap<ItemPath, BTreeSet<ItemPath>> {
    let root = workspace_root().join(directory);
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let relative = path.strip_prefix(&root).unwrap().with_extension("");
        let mut module: ItemPath = relative.iter().map(|name| name.display().to_string()).collect();
        module.pop_if(|name| ["mod", "lib", "main"].contains(&name.as_str()));
        let is_library_file = !relative.starts_with("bin") && !relative.ends_with("tests");
        if path.extension().is_some_and(|extension| extension == "rs") && is_library_file {
            let collector = files.entry(module).or_insert_with(PathCollector::default);
            collector.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
        }
    }
    let find_module = |importer: &ItemPath, path: &ItemPath| {
        let mut absolute = importer.clone();
        for segment in path {
            match segment.as_str() {
                "crate" => absolute.clear(),
                "super" => _ = absolute.pop(),
                "self" => {}
                _ => absolute.push(segment.clone()),
            }
        }
        // A path into another crate resolves to the importer itself.
        while !files.contains_key(&absolute) {
            absolute.pop();
        }
        (absolute != *importer).then_some(absolute)
    };
    let list_imports = |(module, paths): (&ItemPath, &PathCollector)| {
        (module.clone(), paths.0.iter().filter_map(|path| find_module(module, path)).collect())
    };
    files.iter().map(list_imports).collect()
}

#[test]
fn no_crate_has_an_import_cycle() {
    for directory in ["spec", "codegen", "runtime", "runtime/codec", "sampleprof", "conformance"] {
        let mut graph = build_import_graph(&format!("{directory}/src"));
        assert!(graph.len() > 3, "{directory}");
        // Remove sources and sinks until only the modules on or between cycles remain.
        loop {
            let remaining = graph.clone();
            graph.retain(|module, imports| {
                imports.retain(|imported| remaining.contains_key(imported));
                !imports.is_empty() && remaining.values().any(|others| others.contains(module))
            });
            if graph == remaining {
                break;
            }
        }
        assert!(graph.is_empty(), "{directory} has an import cycle: {graph:?}");
    }
}

#[test]
fn sampleprof_modules_import_only_earlier_layers() {
    let page = fs::read_to_string(workspace_root().join("docs/architecture.md")).unwrap();
    let rows = page.split("## Layers").nth(1).unwrap().split("\n## ").next().unwrap().lines();
    let layers: Vec<_> =
        rows.filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    let get_rank = |module: &ItemPath| {
        let rank = layers.iter().position(|layer| module.first().is_some_and(|name| name == layer));
        rank.unwrap_or_else(|| {
            panic!("{module:?} is not in the table; lib.rs must not be imported")
        })
    };
    for (module, imports) in build_import_graph("sampleprof/src") {
        for imported in imports.iter().filter(|_| !module.is_empty()) {
            assert!(get_rank(imported) <= get_rank(&module), "{module:?} imports {imported:?}");
        }
    }
}
