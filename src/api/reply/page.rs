//! One page of a list, and the token that asks for the next.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

use crate::api::schema_name::{SchemaName, list_name};
pub use crate::model::replies::Page;

impl<T: SchemaName> SchemaName for Page<T> {
    fn name_in_document() -> String {
        list_name(&T::name_in_document())
    }
}

/// How many items to fetch for a page. The one beyond `size` shows that there is a next page.
pub fn fetch_limit(size: i64) -> i64 {
    size + 1
}

/// Cuts `items`, which were fetched with [`fetch_limit`], to a page. Returns the token of the next
/// page, which holds the `sort_key` of this page's last item.
pub fn truncate_to_page<T>(
    items: &mut Vec<T>,
    size: i64,
    sort_key: impl Fn(&T) -> String,
) -> Option<String> {
    let size = usize::try_from(size).ok()?;
    if items.len() <= size {
        return None;
    }

    items.truncate(size);
    let last = items.last()?;
    Some(encode_page_token(&sort_key(last)))
}

pub fn encode_page_token(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(text)
}

/// `None` if no page can have given this token.
pub fn decode_page_token(token: &str) -> Option<String> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(token).ok()?;
    let text = String::from_utf8(bytes).ok()?;
    if text.contains('\0') {
        return None;
    }
    Some(text)
}
