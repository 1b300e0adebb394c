# CPack makes folders by the umask of whoever runs it, and dpkg would install them so for everyone.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
