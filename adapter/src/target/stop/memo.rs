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
    /// The future is boxed because memos read through each other, in cycles that end only at run time.
    pub async fn get(&self, key: K, read: impl Future<Output = Result<V>>) -> Result<V> {
        let cell = self.0.borrow_mut().entry(key).or_default().clone();
        cell.get_or_try_init(|| Box::pin(read)).await.cloned()
    }

    pub fn clear(&self) {
        self.0.borrow_mut().clear();
    }
}
