//! The functions that a module may import: those of WASI preview 1.

use terrace_ir::{Context, Type};

const MODULE: &str = "wasi_snapshot_preview1";

/// Each has a letter for each parameter: `i` for `i32`, and `l` for `i64`. All but `proc_exit` give an `i32`.
const FUNCTIONS: &str = "args_get:ii args_sizes_get:ii environ_get:ii environ_sizes_get:ii clock_res_get:ii \
    clock_time_get:ili fd_advise:illi fd_allocate:ill fd_close:i fd_datasync:i fd_fdstat_get:ii fd_fdstat_set_flags:ii \
    fd_fdstat_set_rights:ill fd_filestat_get:ii fd_filestat_set_size:il fd_filestat_set_times:illi fd_pread:iiili \
    fd_prestat_get:ii fd_prestat_dir_name:iii fd_pwrite:iiili fd_read:iiii fd_readdir:iiili fd_renumber:ii \
    fd_seek:ilii fd_sync:i fd_tell:ii fd_write:iiii path_create_directory:iii path_filestat_get:iiiii \
    path_filestat_set_times:iiiilli path_link:iiiiiii path_open:iiiiillii path_readlink:iiiiii \
    path_remove_directory:iii path_rename:iiiiii path_symlink:iiiii path_unlink_file:iii poll_oneoff:iiii proc_exit:i \
    proc_raise:i sched_yield: random_get:ii sock_accept:iii sock_recv:iiiiii sock_send:iiiii sock_shutdown:ii";

pub fn function_type(ctx: &Context, module: &str, name: &str) -> Option<Type> {
    let letters = FUNCTIONS.split(' ').find_map(|entry| entry.strip_prefix(name)?.strip_prefix(':'));
    let letters = letters.filter(|_| module == MODULE)?;
    let params: Vec<Type> = letters.chars().map(|letter| if letter == 'l' { Type::I64 } else { Type::I32 }).collect();
    Some(ctx.function_type(&params, if name == "proc_exit" { &[] } else { &[Type::I32] }))
}
