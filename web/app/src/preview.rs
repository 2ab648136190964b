//! Finds the picture or the table of numbers in a file that a program wrote.

const MOST_PIXELS: usize = 16 << 20;
const LARGEST_TEXT: usize = 8 << 20;
const MOST_SERIES: usize = 5;

#[derive(PartialEq)]
pub enum Preview {
    Pixels { width: u32, rgba: Vec<u8> },
    Png,
    Svg,
    Plot(Table),
}

/// The first column is x.
#[derive(PartialEq)]
pub struct Table {
    pub titles: Vec<String>,
    pub columns: Vec<Vec<f64>>,
}

pub fn of(name: &str, bytes: &[u8]) -> Option<Preview> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some(Preview::Png),
        _ if bytes.trim_ascii_start().starts_with(b"P")
            && let Some(pixels) = netpbm(bytes.trim_ascii_start()) =>
        {
            Some(pixels)
        }
        _ if bytes.len() > LARGEST_TEXT => None,
        _ if name.to_ascii_lowercase().ends_with(".svg") => Some(Preview::Svg),
        _ => table(str::from_utf8(bytes).ok()?).map(Preview::Plot),
    }
}

/// PGM and PPM, plain or raw.
fn netpbm(mut bytes: &[u8]) -> Option<Preview> {
    let (channels, is_raw) = match bytes.split_off(..2)? {
        b"P2" => (1, false),
        b"P3" => (3, false),
        b"P5" => (1, true),
        b"P6" => (3, true),
        _ => return None,
    };
    let (width, height, brightest) = (number(&mut bytes)?, number(&mut bytes)?, number(&mut bytes)?);
    let pixels = width.checked_mul(height).filter(|pixels| (1..=MOST_PIXELS.min(bytes.len())).contains(pixels))?;
    bytes.split_off_first().filter(|_| (1..=0xffff).contains(&brightest))?;
    let mut sample = || {
        let value = if is_raw {
            bytes
                .split_off(..if brightest > 0xff { 2 } else { 1 })?
                .iter()
                .fold(0, |value, &byte| value << 8 | usize::from(byte))
        } else {
            number(&mut bytes)?
        };
        Some((value.min(brightest) * 0xff / brightest) as u8)
    };
    let mut rgba = Vec::with_capacity(4 * pixels);
    for _ in 0..pixels {
        let first = sample()?;
        rgba.extend(if channels == 1 { [first, first, first, 0xff] } else { [first, sample()?, sample()?, 0xff] });
    }
    Some(Preview::Pixels { width: width as u32, rgba })
}

/// Takes a decimal number, after any spaces and comments.
fn number(bytes: &mut &[u8]) -> Option<usize> {
    while let [b'#', comment @ ..] = bytes.trim_ascii_start() {
        *bytes = &comment[comment.iter().position(|&byte| byte == b'\n')?..];
    }
    *bytes = bytes.trim_ascii_start();
    let digits = bytes.split_off(..bytes.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Equal rows of numbers, with `#` comments and perhaps a row of titles. A lone column is plotted against its row.
fn table(text: &str) -> Option<Table> {
    fn fields(line: &str) -> impl Iterator<Item = &str> {
        line.split([' ', '\t', ',', ';']).filter(|field| !field.is_empty())
    }
    let (mut heading, mut columns) = (None, Vec::<Vec<f64>>::new());
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match fields(line).map(real).collect::<Option<Vec<f64>>>() {
            Some(row) if columns.is_empty() => columns = row.into_iter().map(|value| vec![value]).collect(),
            Some(row) if row.len() == columns.len() => {
                columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value))
            }
            None if columns.is_empty() && (heading.is_none() || line.starts_with('#')) => {
                heading = Some(line.trim_start_matches('#'))
            }
            None if line.starts_with('#') => {}
            _ => return None,
        }
    }
    let rows = columns.first().map(Vec::len).filter(|&rows| rows >= 2)?;
    let mut titles: Vec<String> = heading.into_iter().flat_map(fields).map(str::to_owned).collect();
    if titles.len() != columns.len() {
        titles = (1..=columns.len()).map(|number| format!("column {number}")).collect();
    }
    if columns.len() == 1 {
        titles.insert(0, "row".to_owned());
        columns.insert(0, (1..=rows).map(|row| row as f64).collect());
    }
    columns.truncate(1 + MOST_SERIES);
    Some(Table { titles, columns })
}

/// Fortran may write an exponent with a D. JavaScript's parser is used because Rust's adds much to the download.
fn real(field: &str) -> Option<f64> {
    let value = wasm_bindgen::JsValue::from(field.replace(['D', 'd'], "e")).unchecked_into_f64();
    let is_named =
        ["nan", "inf", "infinity"].iter().any(|name| field.trim_start_matches(['+', '-']).eq_ignore_ascii_case(name));
    (is_named || !value.is_nan()).then_some(value)
}
