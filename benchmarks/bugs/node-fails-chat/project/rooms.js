const ROOMS = {
  lobby: [
    ['sam', 'Morning all'],
    ['kit', 'Standup moved to "10:30"'],
    ['sam', 'Thanks!'],
  ],
  support: [
    ['ana', 'My order has not arrived'],
    ['kit', 'Which address did you use?'],
    ['ana', 'Bahnhofstrasse 4, Zürich'],
    ['kit', 'It ships tomorrow'],
  ],
};

module.exports = { ROOMS };
