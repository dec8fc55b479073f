//! Gradle: what it has downloaded for the user, read-only. Ralph installs nothing for it.

use std::path::PathBuf;

use ralph_sandbox::Access;

use super::Provider;

const WRAPPER: &str = "gradle/wrapper/gradle-wrapper.properties";

impl Provider<'_> {
    pub(super) fn gradle(&mut self) {
        let environment = &self.site.environment;
        let home = environment
            .variable("GRADLE_USER_HOME")
            .map_or_else(|| environment.home.join(".gradle"), PathBuf::from);
        let packages = home.join("caches/modules-2");
        if packages.exists() {
            self.confinement.policy.set(&packages, Access::Read);
            self.confinement
                .set("GRADLE_RO_DEP_CACHE", home.join("caches"));
        }
        // The wrapper would download Gradle again, so `gradle` is made the version that it names.
        let properties = self.site.users_tree.text(WRAPPER).unwrap_or_default();
        let Some(name) = distribution(&properties) else {
            return;
        };
        let downloads = walkdir::WalkDir::new(home.join("wrapper/dists").join(name));
        let mut folders = downloads.max_depth(2).into_iter().flatten();
        if let Some(found) = folders.find(|entry| entry.path().join("bin/gradle").is_file()) {
            self.confinement.policy.set(found.path(), Access::Read);
            self.confinement.prepend("PATH", &found.path().join("bin"));
        }
    }
}

/// For example `gradle-8.5-bin`.
fn distribution(properties: &str) -> Option<&str> {
    let address = properties
        .lines()
        .find(|line| line.starts_with("distributionUrl"))?;
    let name = address.trim().rsplit('/').next()?.strip_suffix(".zip")?;
    name.starts_with("gradle").then_some(name)
}
