//! Holds the folders of `src` to the import rules in the table of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;

use crate::support::repository;

/// What a folder may name: other folders, and guarded crates.
struct Allowed {
    folders: BTreeSet<String>,
    crates: BTreeSet<String>,
}

fn rules() -> BTreeMap<String, Allowed> {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let quoted = |cell: &str| cell.split('`').skip(1).step_by(2).map(str::to_owned).collect();
    let table =
        page.lines().skip_while(|line| !line.starts_with("| Folder |")).take_while(|line| line.starts_with('|'));
    let rule = |line: &str| match line.split('|').collect::<Vec<_>>()[..] {
        [_, folder, .., folders, crates, _] => {
            (folder.trim().replace('`', ""), Allowed { folders: quoted(folders), crates: quoted(crates) })
        }
        _ => panic!("not a rule: {line}"),
    };
    table.skip(2).map(rule).collect()
}

/// The folders that a file `depth` modules below the crate's root names, through `crate::` or `super::`.
fn folders_named(code: &str, depth: usize) -> Vec<String> {
    let path = Regex::new(&format!(r"(?:\bcrate::|(?:super::){{{depth}}})(\w+|\{{)")).unwrap();
    path.captures_iter(code).map(|found| found[1].to_owned()).collect()
}

#[test]
fn folders_import_only_what_the_table_allows() {
    let rules = rules();
    let guarded: BTreeSet<_> = rules.values().flat_map(|allowed| &allowed.crates).collect();
    let crate_path = Regex::new(r"(?:^|[^:\w])([a-z_]+)::").unwrap();
    let root = repository("src");
    let mut faults = BTreeSet::new();
    for file in glob::glob(&format!("{}/*/**/*.rs", glob::Pattern::escape(root.to_str().unwrap()))).unwrap() {
        let file = file.unwrap();
        let path = file.strip_prefix(&root).unwrap();
        let folder = path.iter().next().unwrap().to_str().unwrap();
        let allowed = rules.get(folder).unwrap_or_else(|| panic!("docs/architecture.md has no row for {folder}"));
        let text = fs::read_to_string(&file).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");

        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        // `crate::{a, b}` would hide its folders from this test, so it is refused as well.
        let folders = folders_named(&code, depth).into_iter().filter(|name| name == "{" || rules.contains_key(name));
        let folders = folders.filter(|name| name != folder && !allowed.folders.contains(name));
        let crates = crate_path.captures_iter(&code).map(|found| match &found[1] {
            name if name.starts_with("polars_") => "polars".to_owned(),
            name => name.to_owned(),
        });
        let crates = crates.filter(|name| guarded.contains(name) && !allowed.crates.contains(name));
        faults.extend(folders.chain(crates).map(|name| format!("src/{} uses {name}", path.display())));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_rules_allow_no_cycle() {
    let mut unplaced = rules();
    while !unplaced.is_empty() {
        let free = |allowed: &Allowed| allowed.folders.iter().all(|folder| !unplaced.contains_key(folder));
        let Some((lowest, _)) = unplaced.iter().find(|(_, allowed)| free(allowed)) else {
            panic!("a cycle among {:?}", unplaced.keys());
        };
        unplaced.remove(&lowest.clone());
    }
}
