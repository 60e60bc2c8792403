//! The attributes of IR functions.

/// A word, a group such as `#0`, or `"key"="value"`.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub key: &'a str,
    value: &'a str,
}

/// The attributes that matter to combining.
#[derive(Clone, Copy, Default)]
pub struct IrAttributes<'a> {
    pub optimize_for_size: bool,
    pub minimize_size: bool,
    pub optimize_none: bool,
    pub no_implicit_float: bool,
    pub cpu: Option<&'a str>,
    pub features: &'a str,
    pub denormals: Option<&'a str>,
    pub denormals_f32: Option<&'a str>,
}

impl<'a> IrAttributes<'a> {
    pub(super) fn add(&mut self, Attribute { key, value }: Attribute<'a>) {
        match key {
            "optsize" => self.optimize_for_size = true,
            "minsize" => self.minimize_size = true,
            "optnone" => self.optimize_none = true,
            "noimplicitfloat" => self.no_implicit_float = true,
            "\"target-cpu\"" => self.cpu = Some(value),
            "\"target-features\"" => self.features = value,
            "\"denormal-fp-math\"" => self.denormals = Some(value),
            "\"denormal-fp-math-f32\"" => self.denormals_f32 = Some(value),
            _ => {}
        }
    }
}

/// The attributes outside parentheses, up to a brace or the next declaration.
pub fn attributes(mut text: &str) -> impl Iterator<Item = Attribute<'_>> {
    let quoted_length = |text: &str| text[1..].find('"').map_or(text.len(), |end| end + 2);
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'#' | b'_');
    let mut depth = 0_usize;
    std::iter::from_fn(move || {
        loop {
            let first = text.chars().next()?;
            let length = match first {
                '"' => quoted_length(text),
                ';' => text.find('\n')?,
                _ => text.bytes().take_while(is_word).count().max(first.len_utf8()),
            };
            let key;
            (key, text) = text.split_at(length);
            match key {
                "(" => depth += 1,
                ")" => depth = depth.checked_sub(1)?,
                _ if depth > 0 || key == " " => {}
                "{" | "}" | "define" | "declare" | "attributes" => return None,
                _ => {
                    let mut value = "";
                    if let Some(rest) = text.trim_ascii_start().strip_prefix('=').map(str::trim_ascii_start)
                        && rest.starts_with('"')
                    {
                        (value, text) = rest.split_at(quoted_length(rest));
                    }
                    return Some(Attribute { key, value: value.trim_matches('"') });
                }
            }
        }
    })
}
