# Puts the sources of tree-sitter and of its Rust grammar into VRAMSCOPE_PACKAGES, from their makers'
# npm packages. Nothing in a package is run. An archive that is there already is not fetched, so a
# build needs no network after scripts/install-packages.sh, which runs this file as a script.

function(vramscope_unpack name version sha256)
  set(folder ${VRAMSCOPE_PACKAGES}/${name}-${version})
  set(archive ${folder}.tgz)
  string(REPLACE "-" "_" variable ${name})
  set(${variable}_dir ${folder}/package PARENT_SCOPE)
  if(EXISTS ${folder}/unpacked)
    return()
  endif()
  file(MAKE_DIRECTORY ${VRAMSCOPE_PACKAGES})
  if(NOT EXISTS ${archive})
    execute_process(COMMAND npm pack --silent --prefer-offline --ignore-scripts ${name}@${version}
                    WORKING_DIRECTORY ${VRAMSCOPE_PACKAGES} OUTPUT_QUIET)
  endif()
  if(NOT EXISTS ${archive})
    message(FATAL_ERROR "Could not fetch ${name}. Run scripts/install-packages.sh, or put the file "
                        "that `npm pack ${name}@${version}` writes into ${VRAMSCOPE_PACKAGES}.")
  endif()
  file(SHA256 ${archive} found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${archive} has the wrong checksum. Delete it, and try again.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder} PATTERNS ${ARGN} package/LICENSE)
  file(TOUCH ${folder}/unpacked)
endfunction()

vramscope_unpack(tree-sitter 0.25.0
  016448ee8e2c23aed7e1155c118cd66cd026e6436f7394b3f3606d30bf9aaa4a package/vendor)
vramscope_unpack(tree-sitter-rust 0.24.0
  4248da0b9ea40fec13ef010822e7b92a9d1ebdf74f6f2733539b1dbbb086c5bb package/src)
