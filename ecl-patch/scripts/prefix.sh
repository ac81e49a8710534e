#!/usr/bin/env bash
# Copies a staged ECL into a prefix so that it can be taken out again, with what it replaced put back.
#
#   prefix.sh install STAGE DIRECTORY
#   prefix.sh uninstall DIRECTORY
#
# DIRECTORY/lib/gfcache-ecl has the record: `files` lists ours with their sums, `folders` those that
# we made, and `replaced/` holds what was in the way.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

[[ ${1:-}:$# == install:3 || ${1:-}:$# == uninstall:2 ]] ||
  die "usage: ecl-patch/scripts/prefix.sh install STAGE DIRECTORY | uninstall DIRECTORY"
to=$(absolute "${*: -1}")
record=$to/lib/gfcache-ecl

exists() { [[ -e $1 || -h $1 ]]; }
sum_of() { if [[ -h $1 ]]; then readlink "$1"; else cat "$1"; fi | sha256sum | cut -d ' ' -f 1; }
files_in() { find "$1" ! -type d -printf '%P\n'; }

uninstall() {
  local sum file folder folders
  [[ -w $record ]] || die "cannot write to $to. Use sudo, as when you installed."
  trap '' INT TERM
  while read -r sum file; do
    exists "$to/$file" || continue
    if [[ $(sum_of "$to/$file") != "$sum" ]]; then
      echo "Kept $to/$file, which has changed since."
    elif [[ $file == */libgfcache.so.1 && -h $to/${file%.1} && ! -e $record/replaced/$file ]]; then
      echo "Kept $to/$file, which 'make install' has installed since."
    else
      rm "$to/$file"
    fi
  done <"$record/files"
  while read -r file; do
    if exists "$to/$file"; then
      mv --backup=numbered "$record/replaced/$file" "$to/$file.before-gfcache"
      echo "What it replaced is now $to/$file.before-gfcache."
    else
      mkdir -p "$(dirname "$to/$file")" && mv "$record/replaced/$file" "$to/$file"
    fi
  done < <(files_in "$record/replaced")
  mapfile -t folders <"$record/folders"
  rm -r "$record"
  for folder in "${folders[@]}"; do
    folder=$(absolute "$to/$folder")
    [[ ! -d $folder ]] || rmdir --ignore-fail-on-non-empty "$folder"
  done
}

# The folders that are missing, relative to $to, each after those in it.
missing_folders() {
  local folder up=$to
  { find "$stage" -mindepth 1 -depth -type d -printf '%P\n' && echo lib; } | while read -r folder; do
    [[ -d $to/$folder ]] || echo "$folder"
  done
  folder=.
  while [[ ! -d $up ]]; do echo "$folder" && up=$(dirname "$up") folder+=/..; done
}

install_staged() {
  local file folders
  [[ ! -d $record ]] || uninstall
  while read -r file; do
    [[ ! -d $to/$file ]] || die "$to/$file is a directory, where ECL has a file. Nothing was installed."
  done < <(files_in "$stage")
  folders=$(missing_folders)
  mkdir -p "$record/replaced" || die "cannot write to $to. Choose another PREFIX, or use sudo."
  trap '' INT TERM
  printf '%s' "${folders:+$folders$'\n'}" >"$record/folders"
  : >"$record/files"
  while read -r file; do
    put "$file" || { uninstall && die "cannot install $to/$file. What was there before is back."; }
  done < <(files_in "$stage")
}

put() {
  if exists "$to/$1"; then
    mkdir -p "$(dirname "$record/replaced/$1")" && mv "$to/$1" "$record/replaced/$1" || return
  fi
  mkdir -p "$(dirname "$to/$1")" && echo "$(sum_of "$stage/$1") $1" >>"$record/files" &&
    cp -P --preserve=mode "$stage/$1" "$to/$1" && return
  rm -f "$to/$1"
  return 1
}

if [[ $1 == install ]]; then
  stage=$(absolute "$2")
  [[ -d $stage ]] || die "there is no directory $stage"
  install_staged
elif [[ -d $record ]]; then
  uninstall
  echo "Took the patched ECL out of $to."
elif grep -qs libgfcache "$to/lib/libecl.so"; then
  die "the patched ECL in $to has no record of its files, so nothing was removed. See 'Going back' in docs/install.md."
else
  echo "The patched ECL is not in $to."
fi
