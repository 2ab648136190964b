//! Namelist input and output.

use super::item::Item;
use super::list::{self, rest, skip, skip_blanks, skip_separator};
use super::transfer::Transfer;
use super::{Outcome, code, edit_out, error};
use crate::fortran::abi::{Category, Dimension};
use crate::fortran::shown;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// A variable of the group, or a component of one as it lies in the first element of its parent.
pub struct Object {
    /// `a` or `a%b`, in lower case.
    pub path: &'static [u8],
    pub first: Item,
    pub dimensions: Vec<Dimension>,
}

/// The first index, last index and step in one dimension.
type Triplet = [isize; 3];

impl Object {
    /// The objects directly inside `parent`, or the group's own if that is empty, each with its last name.
    fn members<'a>(objects: &'a [Object], parent: &'a [u8]) -> impl Iterator<Item = (&'a Object, &'a [u8])> {
        let name = move |object: &'a Object| {
            if parent.is_empty() { Some(object.path) } else { object.path.strip_prefix(parent)?.strip_prefix(b"%") }
        };
        objects.iter().filter_map(move |object| Some((object, name(object).filter(|name| !name.contains(&b'%'))?)))
    }

    fn whole(&self) -> Vec<Triplet> {
        self.dimensions.iter().map(|dimension| [dimension.lower, dimension.lower + dimension.extent - 1, 1]).collect()
    }

    /// The byte offset of each element of a section, in order.
    fn offsets(&self, section: &[Triplet]) -> Vec<isize> {
        self.dimensions.iter().zip(section).fold(alloc::vec![0], |inner, (dimension, &[first, last, step])| {
            let indices = (0..(last - first + step) / step).map(|count| first + count * step);
            indices
                .flat_map(|index| inner.iter().map(move |offset| offset + (index - dimension.lower) * dimension.stride))
                .collect()
        })
    }

    fn at(&self, offset: isize) -> Item {
        Item { address: self.first.address.wrapping_offset(offset), ..self.first }
    }

    /// Appends the scalars of the elements at `offsets`.
    fn scalars(&self, objects: &[Object], offsets: &[isize], found: &mut Vec<Item>) {
        for &offset in offsets {
            found.extend((self.first.category != Category::Derived).then(|| self.at(offset)));
            for (member, _) in Object::members(objects, self.path) {
                member.scalars(
                    objects,
                    &member.offsets(&member.whole()).iter().map(|inner| inner + offset).collect::<Vec<isize>>(),
                    found,
                );
            }
        }
    }
}

pub unsafe fn transfer(transfer: &mut Transfer, group: &[u8], objects: &[Object]) -> Outcome {
    if transfer.is_reading {
        return read(transfer, group, objects);
    }
    transfer.unit().put(&[b"&", &group.to_ascii_uppercase()[..]].concat())?;
    write_members(transfer, objects, b"", "", 0)?;
    new_line(transfer)?;
    transfer.unit().put(b"/")
}

/// An internal file of one record gets everything on that record.
unsafe fn new_line(transfer: &mut Transfer) -> Outcome {
    if !transfer.unit().is_single_record() {
        transfer.next_record()?;
    }
    transfer.unit().put(b" ")
}

unsafe fn write_members(
    transfer: &mut Transfer,
    objects: &[Object],
    parent: &[u8],
    prefix: &str,
    base: isize,
) -> Outcome {
    for (object, name) in Object::members(objects, parent) {
        let (name, offsets) =
            (format!("{prefix}{}", shown(name).to_ascii_uppercase()), object.offsets(&object.whole()));
        if object.first.category != Category::Derived {
            new_line(transfer)?;
            transfer.unit().put(format!("{name}=").as_bytes())?;
            write_values(transfer, &offsets.iter().map(|offset| object.at(base + offset)).collect::<Vec<Item>>())?;
            continue;
        }
        for (mut place, offset) in (0..).zip(offsets) {
            let mut subscripts = String::new();
            for dimension in &object.dimensions {
                subscripts += &format!(
                    "{}{}",
                    if subscripts.is_empty() { '(' } else { ',' },
                    dimension.lower + place % dimension.extent
                );
                place /= dimension.extent;
            }
            write_members(
                transfer,
                objects,
                object.path,
                &format!("{name}{subscripts}{}%", if subscripts.is_empty() { "" } else { ")" }),
                base + offset,
            )?;
        }
    }
    Ok(())
}

unsafe fn write_values(transfer: &mut Transfer, items: &[Item]) -> Outcome {
    let (unit, modes) = (transfer.unit(), &transfer.modes);
    let delimiter = if modes.was_given_delim { modes.delimiter() } else { Some(b'"') };
    for run in items.chunk_by(|first, second| first.memory() == second.memory()) {
        let (text, width) = list::text_of(run[0], modes, delimiter);
        if run.len() > 1 {
            unit.put(format!(" {}*", run.len()).as_bytes())?;
        }
        if run.len() > 1 || run[0].category == Category::Integer {
            let text = text.trim_ascii_start();
            unit.put(text)?;
            unit.field(width.saturating_sub(text.len()))?.fill(b' ');
        } else {
            edit_out::justify(unit, if run[0].category == Category::Complex { 0 } else { width }, &text)?;
        }
        if run[0].category != Category::Character || delimiter.is_some() {
            unit.put(&[modes.separator()])?;
        }
    }
    Ok(())
}

fn name_length(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count()
}

/// Whether the text starts with a name, with any subscripts and components, and then `=`.
fn is_assignment(text: &[u8]) -> bool {
    let mut depth = 0;
    let mut is_designator = |byte: u8| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth > 0 || byte.is_ascii_alphanumeric() || b"_%)".contains(&byte)
    };
    let length = text.iter().take_while(|&&byte| is_designator(byte)).count();
    text.first().is_some_and(u8::is_ascii_alphabetic) && text[length..].trim_ascii_start().starts_with(b"=")
}

unsafe fn read(transfer: &mut Transfer, group: &[u8], objects: &[Object]) -> Outcome {
    transfer.list.in_namelist = true;
    loop {
        let is_start = b"&$".contains(&skip_blanks(transfer)?);
        skip(transfer, 1);
        if is_start && rest(transfer)[..name_length(rest(transfer))].eq_ignore_ascii_case(group) {
            break;
        }
    }
    skip(transfer, group.len());
    let mut targets = Vec::new().into_iter();
    transfer.list.after_value = true;
    loop {
        if transfer.list.repeats == 0 {
            let next = skip_separator(transfer)?;
            if b"/&$".contains(&next) {
                return Ok(());
            }
            if is_assignment(rest(transfer)) {
                targets = designator(transfer, objects)?.into_iter();
                continue;
            }
            if next == transfer.modes.separator() && targets.len() == 0 {
                skip(transfer, 1);
                continue;
            }
        }
        let Some(item) = targets.next() else { return unmatched(rest(transfer)) };
        transfer.count += 1;
        list::read(transfer, item)?;
    }
}

fn unmatched<T>(text: &[u8]) -> Outcome<T> {
    error(
        code::BAD_VALUE,
        format!("Cannot match namelist object name {}", shown(&text[..name_length(text)]).to_ascii_lowercase()),
    )
}

/// Reads `a(1:2)%b =`, and gives the scalars that its values go to.
unsafe fn designator(transfer: &mut Transfer, objects: &[Object]) -> Outcome<Vec<Item>> {
    let (mut text, mut parent, mut offsets) = (rest(transfer), &b""[..], alloc::vec![0]);
    loop {
        let wanted = &text[..name_length(text)];
        let Some((object, _)) = Object::members(objects, parent).find(|(_, name)| name.eq_ignore_ascii_case(wanted))
        else {
            return unmatched(text);
        };
        text = &text[wanted.len()..];
        let whole = object.whole();
        let section = if whole.is_empty() { None } else { subscripts(&mut text, &whole)? };
        let mut inner = object.offsets(section.as_ref().unwrap_or(&whole));
        if let Some(after) = text.strip_prefix(b"%") {
            offsets = offsets.iter().flat_map(|outer| inner.iter().map(move |offset| outer + offset)).collect();
            (text, parent) = (after, object.path);
            continue;
        }
        // As an old extension allows, values for one element run on into those after it.
        if let (&[first], 1) = (&inner[..], offsets.len()) {
            inner = object.offsets(&whole).into_iter().skip_while(|&offset| offset != first).collect();
        }
        let mut items = Vec::new();
        object.scalars(
            objects,
            &offsets.iter().flat_map(|outer| inner.iter().map(move |offset| outer + offset)).collect::<Vec<isize>>(),
            &mut items,
        );
        if let Some(&[[first, last, _]]) = subscripts(&mut text, &[[1, object.first.length() as isize, 1]])?.as_deref()
        {
            for item in &mut items {
                (item.address, item.bytes) = (
                    item.address.wrapping_add((first - 1) as usize * item.kind),
                    (last - first + 1).max(0) as usize * item.kind,
                );
            }
        }
        let Some(values) = text.trim_ascii_start().strip_prefix(b"=") else { return unmatched(wanted) };
        skip(transfer, rest(transfer).len() - values.len());
        return Ok(items);
    }
}

/// `(1, 2:6:2, :)` within `bounds`, if the text starts with a parenthesis.
fn subscripts(text: &mut &[u8], bounds: &[Triplet]) -> Outcome<Option<Vec<Triplet>>> {
    let Some(end) = text.iter().position(|&byte| byte == b')').filter(|_| text.starts_with(b"(")) else {
        return Ok(None);
    };
    let parts: Vec<&[u8]> = text[1..end].split(|&byte| byte == b',').collect();
    let triplet = |(part, &bound): (&&[u8], &Triplet)| {
        let (mut triplet, mut count) = (bound, 0);
        for (number, given) in triplet.iter_mut().zip(part.split(|&byte| byte == b':').map(<[u8]>::trim_ascii)) {
            (*number, count) =
                (if given.is_empty() { *number } else { str::from_utf8(given).ok()?.parse().ok()? }, count + 1);
        }
        triplet[1] = if count == 1 { triplet[0] } else { triplet[1] };
        (triplet[2] != 0 && triplet[..2].iter().all(|index| (bound[0]..=bound[1]).contains(index))).then_some(triplet)
    };
    let section =
        parts.iter().zip(bounds).map(triplet).collect::<Option<Vec<Triplet>>>().filter(|_| parts.len() == bounds.len());
    *text = &text[end + 1..];
    section.map_or_else(
        || error(code::BAD_VALUE, "Bad or out-of-range index for a namelist variable"),
        |section| Ok(Some(section)),
    )
}
