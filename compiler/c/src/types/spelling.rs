//! Types as C spells them, for messages and the `ast` stage.

use super::{BASIC, Length, Record, Type, TypeKind, Types};
use crate::names::Names;

impl Types {
    /// As C would write it, such as `int (*)[3]`.
    pub fn describe(&self, ty: Type, names: &Names) -> String {
        self.declare(ty, String::new(), names, &mut 200)
    }

    /// `budget` bounds the text, which typedefs could otherwise double at every level.
    fn declare(&self, ty: Type, declarator: String, names: &Names, budget: &mut u32) -> String {
        let Some(left) = budget.checked_sub(1) else { return "...".to_owned() };
        *budget = left;
        let words =
            ty.qualifiers().iter_names().map(|(word, _)| word.to_lowercase().replace("atomic", "_Atomic") + " ");
        let qualifiers: String = words.collect();
        let grouped =
            if declarator.starts_with('*') { format!("({})", declarator.trim_end()) } else { declarator.clone() };
        let base = match self.kind(ty) {
            TypeKind::Basic => BASIC[ty.index()].0.to_owned(),
            _ if let Some((element, lanes)) = self.lanes(ty) => {
                format!("vector of {lanes} {}", BASIC[element.index()].0)
            }
            _ if let Some(part) = self.complex_part(ty) => format!("{} _Complex", BASIC[part.index()].0),
            &TypeKind::Record(id) => {
                let Record { tag, is_union, .. } = self.records[id];
                format!("{} {}", if is_union { "union" } else { "struct" }, tag.map_or("(unnamed)", |tag| &names[tag]))
            }
            &TypeKind::Pointer(pointee) => {
                return self.declare(pointee, format!("*{qualifiers}{declarator}"), names, budget);
            }
            &TypeKind::Array(element, length) => {
                let length = match length {
                    Length::Fixed(length) => length.to_string(),
                    Length::Unknown => String::new(),
                    Length::Variable(_) => "*".to_owned(),
                };
                return self.declare(element, format!("{grouped}[{length}]"), names, budget);
            }
            TypeKind::Function(signature) => {
                let mut list: Vec<String> =
                    signature.parameters.iter().map(|&ty| self.declare(ty, String::new(), names, budget)).collect();
                list.extend(signature.variadic.then(|| "...".to_owned()));
                list.extend((signature.has_prototype && list.is_empty()).then(|| "void".to_owned()));
                return self.declare(signature.result, format!("{grouped}({})", list.join(", ")), names, budget);
            }
        };
        let space = if declarator.starts_with('[') { "" } else { " " };
        format!("{qualifiers}{base}{space}{declarator}").trim_end().to_owned()
    }
}
