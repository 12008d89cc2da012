//! From the libraries that a game links to, to the Debian packages that hold them.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

/// Common libraries whose packages are not named by Debian's rule.
const IRREGULAR: [(&str, &str); 8] = [
    ("libSDL-1.2.so.0", "libsdl1.2debian"),
    ("libSDL_image-1.2.so.0", "libsdl-image1.2"),
    ("libSDL_mixer-1.2.so.0", "libsdl-mixer1.2"),
    ("libSDL_ttf-2.0.so.0", "libsdl-ttf2.0-0"),
    ("libGLU.so.1", "libglu1-mesa"),
    ("libjpeg.so.62", "libjpeg62-turbo"),
    ("libvorbis.so.0", "libvorbis0a"),
    ("libz.so.1", "zlib1g"),
];

/// The likely packages. Some will not exist, such as those of glibc's own libraries.
pub fn packages_for(sonames: &BTreeSet<String>) -> Vec<String> {
    sonames.iter().filter_map(|soname| package_for(soname)).collect()
}

/// Debian's rule is the library's name and then its version, with a hyphen between two digits.
fn package_for(soname: &str) -> Option<String> {
    if let Some((_, package)) = IRREGULAR.iter().find(|(known, _)| *known == soname) {
        return Some((*package).into());
    }
    let (name, version) = soname.split_once(".so.")?;
    let joint = if name.ends_with(|last: char| last.is_ascii_digit()) { "-" } else { "" };
    let package = format!("{name}{joint}{version}").replace('_', "-").to_lowercase();
    package.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c)).then_some(package)
}

pub fn missing_from<'a>(root: &Path, sonames: &'a BTreeSet<String>) -> Result<Vec<&'a String>> {
    let files = gex_toolchain::walk(&root.join("usr/lib"))?;
    Ok(sonames.iter().filter(|soname| !files.iter().any(|file| file.ends_with(soname))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sonames_give_debians_package_names() {
        let cases = [
            ("libstdc++.so.6", Some("libstdc++6")),
            ("libgcc_s.so.1", Some("libgcc-s1")),
            ("libX11.so.6", Some("libx11-6")),
            ("libSDL2_mixer-2.0.so.0", Some("libsdl2-mixer-2.0-0")),
            ("libz.so.1", Some("zlib1g")),
            ("libsteam_api.so", None),
            ("lib(a).so.1", None),
        ];
        for (soname, package) in cases {
            assert_eq!(package_for(soname).as_deref(), package);
        }
    }
}
