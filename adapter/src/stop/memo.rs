use crate::Result;
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;
use tokio::sync::OnceCell;

/// Reads each value once, however many requests want it at the same time. Errors are not kept.
pub struct Memo<K, V>(RefCell<HashMap<K, Rc<OnceCell<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// Boxes `read` at once: memos read through each other, and their futures would otherwise nest to megabytes.
    pub fn get<R: Future<Output = Result<V>>>(
        &self,
        key: K,
        read: R,
    ) -> impl Future<Output = Result<V>> + use<K, V, R> {
        let (cell, read) = (self.0.borrow_mut().entry(key).or_default().clone(), Box::pin(read));
        async move { cell.get_or_try_init(|| read).await.cloned() }
    }

    pub fn clear(&self) {
        self.0.borrow_mut().clear();
    }
}
