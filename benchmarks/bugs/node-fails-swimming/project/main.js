const { readEntries } = require('./entries');
const { seed } = require('./heats');

console.log(seed(readEntries('Ada Moss;Otters;1:02.40').accepted));
