//! Julia's rules of scope, as they hold in a file.
//!
//! A function, a loop and a `let` each have a scope. Assigning a name there makes a variable of that scope, unless an
//! enclosing local scope has the name, or it is declared `global`. `if` and `begin` have no scope.

use crate::syntax::{Head, Node};

/// What a scope's own statements assign and declare, in order and with repeats.
#[derive(Default)]
pub struct Declarations<'a> {
    pub assigned: Vec<&'a Node>,
    /// The names of the functions that it defines.
    pub functions: Vec<&'a Node>,
    pub local: Vec<&'a Node>,
    pub global: Vec<&'a Node>,
}

impl<'a> Declarations<'a> {
    pub fn of(body: &'a Node) -> Declarations<'a> {
        let mut found = Declarations::default();
        body.walk(&mut |node| {
            match &node.head {
                Head::Assign | Head::Update { dotted: false, .. } => found.assigned.extend(targets(&node.args[0])),
                Head::Local => found.local.extend(targets(&node.args[0])),
                Head::Global => found.global.extend(targets(&node.args[0])),
                Head::Function => {
                    found.functions.extend(std::iter::successors(Some(node), |node| node.args.first()).last());
                    return false;
                }
                Head::While => {
                    found.extend(Declarations::of(&node.args[0]));
                    return false;
                }
                Head::For | Head::Let | Head::Lambda | Head::Generator => return false,
                Head::Call | Head::Broadcast => {
                    // An assignment among arguments is a keyword.
                    for argument in &node.args {
                        found.extend(Declarations::of(argument.as_keyword().map_or(argument, |keyword| keyword.1)));
                    }
                    return false;
                }
                _ => {}
            }
            true
        });
        found
    }

    fn extend(&mut self, other: Declarations<'a>) {
        self.assigned.extend(other.assigned);
        self.local.extend(other.local);
        self.global.extend(other.global);
    }
}

/// The names that the left side of an assignment, a parameter or a declaration binds.
pub fn targets(node: &Node) -> Vec<&Node> {
    match node.head {
        Head::Name(_) => vec![node],
        Head::Tuple => node.args.iter().flat_map(targets).collect(),
        Head::Typed | Head::Assign | Head::Update { .. } | Head::Splat | Head::In | Head::Keyword => {
            targets(&node.args[0])
        }
        _ => Vec::new(),
    }
}

/// Every name in a tree, in order and with repeats.
pub fn mentioned(node: &Node) -> Vec<&str> {
    let mut names = Vec::new();
    node.walk(&mut |node| {
        names.extend(node.name());
        true
    });
    names
}
