export class Order {
  constructor(
    public customer: string,
    public prices: number[],
  ) {}
}
