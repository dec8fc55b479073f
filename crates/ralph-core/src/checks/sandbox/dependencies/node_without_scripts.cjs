// Lets a package manager start no program but git. Some run a git dependency's scripts despite --ignore-scripts.
const childProcess = require('node:child_process');
const { basename } = require('node:path');

function refuseUnlessGit(program) {
  if (basename(String(program)) !== 'git') {
    throw new Error('a package must be built, and Ralph runs no code during an install');
  }
}

const spawn = childProcess.ChildProcess.prototype.spawn;
childProcess.ChildProcess.prototype.spawn = function (options) {
  refuseUnlessGit(options.file);
  return spawn.call(this, options);
};
for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
  const original = childProcess[name];
  childProcess[name] = (program, ...rest) => {
    refuseUnlessGit(name === 'execSync' ? 'sh' : program);
    return original(program, ...rest);
  };
}
// Makes `import` see the replaced functions too.
require('node:module').syncBuiltinESMExports();
