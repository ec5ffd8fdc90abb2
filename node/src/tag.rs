//! What kind of value comes next in packed data. A string has no tag: its length stands there.

use napi_derive::napi;

#[napi(namespace = "tag")]
pub const FALSE: i32 = -1;
#[napi(namespace = "tag")]
pub const TRUE: i32 = -2;
#[napi(namespace = "tag")]
pub const NUMBER: i32 = -3;
/// Followed by its digits.
#[napi(namespace = "tag")]
pub const BIGINT: i32 = -4;
/// Followed by a string with one character for each byte.
#[napi(namespace = "tag")]
pub const BYTES: i32 = -5;
#[napi(namespace = "tag")]
pub const ARRAY: i32 = -6;
#[napi(namespace = "tag")]
pub const MAP: i32 = -7;
#[napi(namespace = "tag")]
pub const EMPTY: i32 = -8;
