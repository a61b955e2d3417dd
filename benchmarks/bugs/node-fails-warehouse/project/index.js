const { Stock } = require('./stock');

const stock = new Stock();
const result = stock.receive(process.argv[2] ?? 'BLT-0010;40;A1');
console.log(result, Object.fromEntries(stock.levels));
