const { roster } = require('./sessions');

roster('boulder', [1, 2, 3]).then((names) => console.log(names.join(', ')));
