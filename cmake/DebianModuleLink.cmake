# Run by CPack. Under /usr, Debian's luajit looks for modules only in the architecture's directory.

set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(searched ${prefix}/lib/${CPACK_WEFT_ARCHITECTURE}/lua/5.1)

if(CPACK_GENERATOR STREQUAL "DEB" AND NOT EXISTS ${searched}/weft.so)
  file(RELATIVE_PATH module ${searched} ${prefix}/${CPACK_WEFT_MODULEDIR}/weft.so)
  file(MAKE_DIRECTORY ${searched})
  file(CREATE_LINK ${module} ${searched}/weft.so SYMBOLIC)
endif()
