class Beds {
  constructor(rooms) {
    this.free = new Map(Object.entries(rooms));
    this.serial = 0;
  }

  availability() {
    return Object.fromEntries(this.free);
  }

  book(room, guests) {
    const free = this.free.get(room) ?? 0;
    if (guests > free) throw Object.assign(new Error(`${room} is full`), { status: 409 });
    this.free.set(room, free - guests);
    return { reference: `H${++this.serial}`, room, guests };
  }
}

module.exports = { Beds };
