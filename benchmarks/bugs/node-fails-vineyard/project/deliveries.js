const days = {
  monday: [
    { parcel: 'Les Pierres', grape: 'chardonnay', kilos: 1800, brix: 22.1 },
    { parcel: 'Long Acre', grape: 'pinot', kilos: 2400, brix: 23.4 },
  ],
  tuesday: [
    { parcel: 'Mill Slope', grape: 'pinot', kilos: 2100, brix: 22.8 },
    { parcel: 'Low Field', grape: 'bacchus', kilos: 950, brix: 17.2 },
  ],
};

module.exports = { days };
