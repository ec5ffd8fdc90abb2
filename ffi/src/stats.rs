//! What a sink says about itself.

use std::ffi::c_char;
use std::os::unix::ffi::OsStringExt;
use std::ptr;

use crate::error::spansink_error;
use crate::pointer::{free_text, give_list, give_text, output, take_list};
use crate::sink::{spansink_sink, with_sink};

/// One destination's counts. Spans neither delivered nor lost are still on their way.
#[repr(C)]
pub struct spansink_destination_stats {
    /// The file's path or the endpoint's address.
    pub destination: *const c_char,
    /// Spans handed to this destination.
    pub accepted: u64,
    /// Spans that are synced to disk, or that the endpoint took.
    pub delivered: u64,
    /// Spans that will never be delivered.
    pub lost: u64,
    /// Why the first of them was lost, or NULL.
    pub first_cause: *const c_char,
}

/// Gives each destination's counts in this process, in the order of the configuration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_stats(
    sink: Option<&spansink_sink>,
    stats: *mut *mut spansink_destination_stats,
    count: *mut usize,
) -> *mut spansink_error {
    with_sink(sink, |sink| {
        // SAFETY: the header's rules for pointers.
        let (stats, count) = unsafe { (output(stats, "stats")?, output(count, "count")?) };
        let convert = |stats: spansink::DestinationStats| spansink_destination_stats {
            destination: give_text(stats.destination),
            accepted: stats.accepted,
            delivered: stats.delivered,
            lost: stats.lost,
            first_cause: stats
                .first_cause
                .map_or(ptr::null(), |cause| give_text(cause)),
        };
        give_list(sink.stats().into_iter().map(convert), stats, count);
        Ok(())
    })
}

/// Frees what spansink_stats gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_stats_free(stats: *mut spansink_destination_stats, count: usize) {
    // SAFETY: `spansink_stats` made the list and its texts, and the caller gives them up.
    unsafe {
        for stats in take_list(stats, count) {
            free_text(stats.destination);
            free_text(stats.first_cause);
        }
    }
}

/// Gives the absolute paths of the files that this process writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_paths(
    sink: Option<&spansink_sink>,
    paths: *mut *mut *mut c_char,
    count: *mut usize,
) -> *mut spansink_error {
    with_sink(sink, |sink| {
        // SAFETY: the header's rules for pointers.
        let (paths, count) = unsafe { (output(paths, "paths")?, output(count, "count")?) };
        let texts = sink.paths().into_iter();
        let texts = texts.map(|path| give_text(path.into_os_string().into_vec()));
        give_list(texts, paths, count);
        Ok(())
    })
}

/// Frees what spansink_paths gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_paths_free(paths: *mut *mut c_char, count: usize) {
    // SAFETY: `spansink_paths` made the list and its texts, and the caller gives them up.
    unsafe {
        for path in take_list(paths, count) {
            free_text(path);
        }
    }
}
