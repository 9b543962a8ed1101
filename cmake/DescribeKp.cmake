# A script that has the new kp write its man page and completion under FOLDER. A kp that was built
# for other nodes may not run here, and the build then goes on without them.
function(describe command file)
  execute_process(COMMAND ${EMULATOR} "${KP}" ${command} RESULT_VARIABLE status OUTPUT_VARIABLE text)
  if(status EQUAL 0)
    file(WRITE "${FOLDER}/${file}" "${text}")
  else()
    message(WARNING "kp does not run here (${status}), so `kp ${command}` is not installed as a file.")
  endif()
endfunction()

describe(manual man/man1/kp.1)
describe(completion data/bash-completion/completions/kp)
