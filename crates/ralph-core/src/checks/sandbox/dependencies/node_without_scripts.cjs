// Lets a package manager start no program but git. Some run a git dependency's scripts despite --ignore-scripts.
const children = require('node:child_process');
const { basename } = require('node:path');

function allow(program) {
  if (basename(String(program)) !== 'git') {
    throw new Error('a package must be built, and Ralph runs no code during an install');
  }
}

const spawn = children.ChildProcess.prototype.spawn;
children.ChildProcess.prototype.spawn = function (options) {
  allow(options.file);
  return spawn.call(this, options);
};
for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
  const original = children[name];
  children[name] = (program, ...rest) => {
    allow(name === 'execSync' ? 'sh' : program);
    return original(program, ...rest);
  };
}
require('node:module').syncBuiltinESMExports();
