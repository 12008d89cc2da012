//! The links that a Debian package's script would make with `update-alternatives`, such as
//! `/usr/bin/love`. The script is read, and never run.

/// Each link with its target, both without their leading slash. Paths that the script computes are missed.
pub fn links_in(script: &str) -> Vec<(&str, &str)> {
    let code = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words: Vec<_> = code.flat_map(str::split_whitespace).filter(|&it| it != "\\").collect();
    let commands = words.windows(4).filter(|it| ["--install", "--slave"].contains(&it[0]));
    commands.filter_map(|it| literal_path(it[1]).zip(literal_path(it[3]))).collect()
}

fn literal_path(word: &str) -> Option<&str> {
    word.trim_matches(['"', '\'']).strip_prefix('/').filter(|path| !path.contains(['$', '`']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_literal_links_are_found() {
        let script = r#"
            # update-alternatives --install /bin/old old /bin/old-1 5
            update-alternatives --quiet --install /usr/bin/love love "/usr/bin/love-11.4" 10 \
                --slave /usr/share/love.1 \
                    love.1 /usr/share/love-11.4.1
            update-alternatives --install /usr/bin/$name $name /usr/bin/real 10"#;
        let expected =
            [("usr/bin/love", "usr/bin/love-11.4"), ("usr/share/love.1", "usr/share/love-11.4.1")];
        assert_eq!(links_in(script), expected);
    }
}
