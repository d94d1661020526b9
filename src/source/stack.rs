//! The unit in which resources are deployed.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use super::{Text, directory_of};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stack {
    File(Arc<Path>),
    /// The directory of a Terraform root module.
    Module(Arc<Path>),
    /// One of the stacks that a program defines: the file that it starts in, and the stack's name.
    Named(Arc<Path>, Text),
    Nested(Arc<NestedStack>),
}

/// A stack that is a resource of another. Moving its template does not make it a different stack.
#[derive(Debug)]
pub struct NestedStack {
    pub parent: Stack,
    pub id: Text,
    /// The template's path, or only its file name if it was not found.
    pub template: Arc<Path>,
}

impl PartialEq for NestedStack {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.parent == other.parent
    }
}

impl Eq for NestedStack {}

impl Hash for NestedStack {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.parent, &self.id).hash(state);
    }
}

impl Stack {
    pub fn nested(&self, id: Text, template: &Path) -> Self {
        Self::Nested(Arc::new(NestedStack { parent: self.clone(), id, template: template.into() }))
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) | Self::Module(path) | Self::Named(path, _) => path,
            Self::Nested(nested) => &nested.template,
        }
    }

    pub fn directory(&self) -> &Path {
        match self {
            Self::Module(path) => path,
            _ => directory_of(self.path()),
        }
    }

    /// The outermost stack, which is the one that is deployed.
    pub fn root(&self) -> &Self {
        match self {
            Self::Nested(nested) => nested.parent.root(),
            _ => self,
        }
    }

    /// The name of one of the stack's resources within the root stack, as in `Data/Orders`.
    pub fn address(&self, id: &Text) -> Text {
        match self {
            Self::Nested(nested) => format!("{}/{id}", nested.parent.address(&nested.id)).into(),
            _ => id.clone(),
        }
    }
}
