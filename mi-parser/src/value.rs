use std::fmt;

/// The bytes of a C string. They need not be UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    lossy: String,
    /// Kept only when `lossy` differs from what gdb sent.
    exact: Option<Box<[u8]>>,
}

impl Text {
    /// The text, with U+FFFD in place of bytes that are not UTF-8.
    pub fn as_str(&self) -> &str {
        &self.lossy
    }

    /// The exact bytes.
    pub fn as_bytes(&self) -> &[u8] {
        self.exact.as_deref().unwrap_or(self.lossy.as_bytes())
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        match String::from_utf8(bytes) {
            Ok(lossy) => Self { lossy, exact: None },
            Err(error) => Self {
                lossy: String::from_utf8_lossy(error.as_bytes()).into_owned(),
                exact: Some(error.into_bytes().into()),
            },
        }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self { lossy: text.to_owned(), exact: None }
    }
}

/// A value in a record. `Display` writes it back as MI.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// `"…"`.
    Const(Text),
    /// `{…}`.
    Tuple(Fields),
    /// `[…]`.
    List(Fields),
}

impl Value {
    /// The text of a constant.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Const(text) => Some(text.as_str()),
            Self::Tuple(_) | Self::List(_) => None,
        }
    }

    /// The contents of a tuple or a list. gdb mixes the two up, so most callers should too.
    pub fn as_fields(&self) -> Option<&Fields> {
        match self {
            Self::Const(_) => None,
            Self::Tuple(fields) | Self::List(fields) => Some(fields),
        }
    }
}

/// An item of a record, tuple or list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Absent in a list of values, and wherever else gdb leaves it out.
    pub name: Option<String>,
    /// The item itself.
    pub value: Value,
}

/// The items of a record, tuple or list, in order. Names can repeat; look-ups take the first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields(pub Vec<Field>);

impl Fields {
    /// The value called `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|field| field.name.as_deref() == Some(name)).map(|field| &field.value)
    }

    /// The constant called `name`.
    pub fn str(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// The constant called `name`, parsed.
    pub fn parse<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.str(name)?.parse().ok()
    }

    /// The contents of the tuple or list called `name`.
    pub fn fields(&self, name: &str) -> Option<&Fields> {
        self.get(name)?.as_fields()
    }

    /// Adds a constant at the end.
    pub fn push(&mut self, name: &str, text: &str) {
        self.0.push(Field { name: Some(name.to_owned()), value: Value::Const(text.into()) });
    }

    /// Every value, named or not.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().map(|field| &field.value)
    }

    /// The tuples in the list called `name`, named or not. Empty if there is no such list.
    pub fn rows<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Fields> + use<'a> {
        self.fields(name).into_iter().flat_map(Fields::values).filter_map(Value::as_fields)
    }

    /// The constants in the list called `name`. Empty if there is no such list.
    pub fn strings<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.fields(name).into_iter().flat_map(Fields::values).filter_map(Value::as_str)
    }

    /// Each `bkpt` with its locations, in either form: MI 3's `locations=[…]` inside it, or
    /// MI 2's nameless tuples after it. A breakpoint with one location usually lists none.
    pub fn breakpoints(&self) -> Vec<(&Fields, Vec<&Fields>)> {
        let mut found: Vec<(&Fields, Vec<&Fields>)> = Vec::new();
        for field in &self.0 {
            match (field.name.as_deref(), field.value.as_fields(), found.last_mut()) {
                (Some("bkpt"), Some(bkpt), _) => found.push((bkpt, bkpt.rows("locations").collect())),
                (None, Some(location), Some((_, locations))) => locations.push(location),
                _ => {}
            }
        }
        found
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(text) => f.write_str(&crate::quote(text.as_bytes())),
            Self::Tuple(fields) => write!(f, "{{{fields}}}"),
            Self::List(fields) => write!(f, "[{fields}]"),
        }
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, field) in self.0.iter().enumerate() {
            if index > 0 {
                f.write_str(",")?;
            }
            if let Some(name) = &field.name {
                write!(f, "{name}=")?;
            }
            field.value.fmt(f)?;
        }
        Ok(())
    }
}
