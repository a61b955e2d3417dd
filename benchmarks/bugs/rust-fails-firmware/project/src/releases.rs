use std::collections::HashMap;

use crate::version::Version;

pub struct Releases(HashMap<String, Vec<Version>>);

impl Releases {
    pub fn parse(manifest: &str) -> Self {
        let mut by_model: HashMap<String, Vec<Version>> = HashMap::new();
        for (model, text) in manifest.lines().filter_map(|line| line.split_once(' ')) {
            by_model.entry(model.into()).or_default().extend(Version::parse(text));
        }
        Releases(by_model)
    }

    pub fn update_for(&self, model: &str, installed: &str) -> Option<String> {
        let installed = Version::parse(installed)?;
        let newest = self.0.get(model)?.iter().filter(|v| v.compatible_with(&installed)).max()?;
        (*newest > installed).then(|| newest.to_string())
    }
}
