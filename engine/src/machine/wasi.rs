//! The subset of WASI preview 1 that the engines' C library calls, implemented on [`HostState`].
//!
//! In this file `h` is the host state, `m` the module's memory and `a` the call's arguments.

use super::console::Stream;
use super::files::{Errno, FileContents, Handle, MAX_WRITTEN_BYTES, ROOT, Result, resolve};
use super::{HostState, Memory};

const MAX_PATH_BYTES: u32 = 1024;

const TYPE_TERMINAL: u32 = 2;
const TYPE_FOLDER: u32 = 3;
const TYPE_FILE: u32 = 4;

const OPEN_CREATE: u32 = 1;
const OPEN_FOLDER: u32 = 2;
const OPEN_EXCLUSIVE: u32 = 4;
const OPEN_TRUNCATE: u32 = 8;
const FLAG_APPEND: u32 = 1;

#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(pub &'a [i64]);

impl Arguments<'_> {
    fn long(self, index: usize) -> i64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    pub fn word(self, index: usize) -> u32 {
        self.long(index) as u32
    }
}

pub(super) type Function = fn(&mut HostState, &mut dyn Memory, Arguments) -> Result<()>;

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "args_get" => args_get,
        "args_sizes_get" => args_sizes_get,
        "clock_time_get" => {
            |h, m, a| Ok(m.write(a.word(2), &(h.clock_ms * 1_000_000).to_le_bytes())?)
        }
        "environ_get" | "fd_fdstat_set_flags" => |_, _, _| Ok(()),
        "environ_sizes_get" => |_, m, a| write_sizes(m, a, 0, 0),
        "fd_close" => |h, _, a| h.files.close(a.word(0)),
        "fd_fdstat_get" => fd_fdstat_get,
        "fd_prestat_dir_name" => |_, m, a| Ok(m.write(a.word(1), b"/")?),
        "fd_prestat_get" => |_, m, a| match a.word(0) {
            ROOT => Ok(m.write_words(a.word(1), &[0, 1])?),
            _ => Err(Errno::BadDescriptor),
        },
        "fd_read" => fd_read,
        "fd_readdir" => fd_readdir,
        "fd_seek" => fd_seek,
        "fd_write" => fd_write,
        "path_create_directory" => |h, m, a| {
            let path = path(h, m, a, 0, 1)?;
            h.files.create(path, FileContents::Folder)
        },
        "path_filestat_get" => path_filestat_get,
        "path_open" => path_open,
        "path_remove_directory" | "path_unlink_file" => |h, m, a| {
            let path = path(h, m, a, 0, 1)?;
            h.files.remove(&path)
        },
        "path_rename" => |h, m, a| {
            let (from, to) = (path(h, m, a, 0, 1)?, path(h, m, a, 3, 4)?);
            h.files.rename(&from, to)
        },
        "proc_exit" => |h, _, a| {
            h.exit_code = Some(a.word(0).cast_signed());
            Ok(())
        },
        _ => return None,
    })
}

/// Reads a path from a call's arguments. Argument number `folder` is the base folder's descriptor,
/// and arguments `text` and `text + 1` are the path's address and length.
fn path(
    h: &mut HostState,
    m: &dyn Memory,
    a: Arguments,
    folder: usize,
    text: usize,
) -> Result<String> {
    if a.word(text + 1) > MAX_PATH_BYTES {
        return Err(Errno::NameTooLong);
    }
    let mut bytes = vec![0; a.word(text + 1) as usize];
    m.read(a.word(text), &mut bytes)?;
    let base = h.files.path_of(a.word(folder))?;
    Ok(resolve(&base, &String::from_utf8_lossy(&bytes)))
}

fn file_type(contents: &FileContents) -> u32 {
    match contents {
        FileContents::Folder => TYPE_FOLDER,
        _ => TYPE_FILE,
    }
}

fn write_sizes(m: &mut dyn Memory, a: Arguments, count: usize, bytes: usize) -> Result<()> {
    m.write_words(a.word(0), &[count as u32])?;
    Ok(m.write_words(a.word(1), &[bytes as u32])?)
}

fn args_sizes_get(h: &mut HostState, m: &mut dyn Memory, a: Arguments) -> Result<()> {
    let bytes = h.arguments.iter().map(|text| text.len() + 1).sum();
    write_sizes(m, a, h.arguments.len(), bytes)
}

fn args_get(h: &mut HostState, m: &mut dyn Memory, a: Arguments) -> Result<()> {
    let (mut addresses, mut text) = (Vec::new(), Vec::new());
    for argument in &h.arguments {
        addresses.push(a.word(1).wrapping_add(text.len() as u32));
        text.extend(argument.bytes().chain([0]));
    }
    m.write_words(a.word(0), &addresses)?;
    Ok(m.write(a.word(1), &text)?)
}

fn fd_fdstat_get(h: &mut HostState, m: &mut dyn Memory, a: Arguments) -> Result<()> {
    let kind = match a.word(0) {
        ..ROOT => TYPE_TERMINAL,
        descriptor => {
            let path = h.files.path_of(descriptor)?;
            file_type(h.files.get(&path)?)
        }
    };
    let rights = u32::MAX;
    Ok(m.write_words(a.word(1), &[kind, 0, rights, rights, rights, rights])?)
}

/// Calls `transfer` for each buffer of an `iovec` list, and writes back the total number of bytes.
fn for_each_buffer(
    m: &mut dyn Memory,
    a: Arguments,
    mut transfer: impl FnMut(&mut dyn Memory, u32, usize) -> Result<usize>,
) -> Result<()> {
    let mut total = 0_u32;
    for index in 0..a.word(2) {
        let mut buffer = [0; 2];
        m.read_words(a.word(1).wrapping_add(index.wrapping_mul(8)), &mut buffer)?;
        let [address, length] = buffer.map(i32::cast_unsigned);
        total = total.wrapping_add(transfer(m, address, length as usize)? as u32);
    }
    Ok(m.write_words(a.word(3), &[total])?)
}

fn fd_read(h: &mut HostState, m: &mut dyn Memory, a: Arguments) -> Result<()> {
    for_each_buffer(m, a, |m, address, length| {
        let bytes = h.files.read(a.word(0), length)?;
        m.write(address, bytes)?;
        Ok(bytes.len())
    })?;
    h.log_read(a.word(0));
    Ok(())
}

fn fd_write(h: &mut HostState, m: &mut dyn Memory, a: Arguments) -> Result<()> {
    for_each_buffer(m, a, |m, address, length| {
        if length > MAX_WRITTEN_BYTES {
            return Err(Errno::NoSpace);
        }
        let mut bytes = vec![0; length];
        m.read(address, &mut bytes)?;
        match a.word(0) {
            1 => h.console.write(Stream::Output, &bytes),
            2 => h.console.write(Stream::Error, &bytes),
            descriptor => h.files.write(descriptor, &bytes)?,
        }
        Ok(length)
    })
}

fn fd_seek(h: &mut HostState, m: &mut dyn Memory, a: Arguments) -> Result<()> {
    let path = h.files.path_of(a.word(0))?;
    let size = h.files.get(&path)?.bytes()?.len();
    let handle = h.files.handle(a.word(0))?;
    let origin = match a.word(2) {
        0 => 0,
        1 => handle.position,
        2 => size,
        _ => return Err(Errno::Invalid),
    };
    let position = i32::try_from((origin as i64).saturating_add(a.long(1)));
    let position = position.ok().filter(|&p| p >= 0).ok_or(Errno::Invalid)?;
    handle.position = position as usize;
    Ok(m.write_words(a.word(3), &[position.cast_unsigned(), 0])?)
}

fn fd_readdir(h: &mut HostState, m: &mut dyn Memory, a: Arguments) -> Result<()> {
    let folder = h.files.path_of(a.word(0))?;
    let mut listing = Vec::new();
    for ((name, contents), next) in h.files.children(&folder).zip(1..).skip(a.word(3) as usize) {
        // The C library looks up any entry whose inode is 0, so each entry's position serves as its
        // inode.
        let header = [next, 0, next, 0, name.len() as u32, file_type(contents)];
        listing.extend(header.iter().flat_map(|word| word.to_le_bytes()));
        listing.extend(name.bytes());
    }
    listing.truncate(a.word(2) as usize);
    m.write(a.word(1), &listing)?;
    Ok(m.write_words(a.word(4), &[listing.len() as u32])?)
}

fn path_filestat_get(h: &mut HostState, m: &mut dyn Memory, a: Arguments) -> Result<()> {
    let path = path(h, m, a, 0, 2)?;
    let contents = h.files.get(&path)?;
    let mut stat = [0; 16];
    stat[4] = file_type(contents);
    stat[8] = contents.bytes().map_or(0, <[u8]>::len) as u32;
    Ok(m.write_words(a.word(4), &stat)?)
}

fn path_open(h: &mut HostState, m: &mut dyn Memory, a: Arguments) -> Result<()> {
    let path = path(h, m, a, 0, 2)?;
    let has_flag = |flag| a.word(4) & flag != 0;
    if has_flag(OPEN_CREATE) {
        match h
            .files
            .create(path.clone(), FileContents::Written(Vec::new()))
        {
            Err(Errno::Exists) if !has_flag(OPEN_EXCLUSIVE) => {}
            created => created?,
        }
    }
    if has_flag(OPEN_FOLDER) {
        h.files.require_folder(&path)?;
    }
    if has_flag(OPEN_TRUNCATE) {
        h.files.truncate(&path)?;
    }

    let size = h.files.get(&path)?.bytes().map_or(0, <[u8]>::len);
    let position = if a.word(7) & FLAG_APPEND != 0 {
        size
    } else {
        0
    };
    let descriptor = h.files.open(Handle { path, position })?;
    Ok(m.write_words(a.word(8), &[descriptor])?)
}
