class Order(string customer, int[] prices)
{
    public string customer = customer;
    public int[] prices = prices;
}

static class Program
{
    static int total(int[] prices)
    {
        var amount = 0; // @first
        foreach (var price in prices)
        {
            amount += price; // @add
        }
        return amount; // @return
    }

    static int checkout(string customer)
    {
        var password = "hunter2";
        var order = new Order(customer, [10, 20, 30]);
        // @comment
        var due = total(order.prices); // @call
        Console.WriteLine($"total {due}"); // @print
        return password.Length;
    }

    static void work(int job)
    {
        var doubled = job * 2;
        Console.WriteLine($"worked {doubled}"); // @work
    }

    static void spin()
    {
        long turns = 0;
        Console.WriteLine("spinning");
        while (true) turns += 1;
    }

    static void explode(int fuse)
    {
        throw new InvalidOperationException("boom"); // @explode
    }

    static int Main()
    {
        Console.WriteLine("ready"); // @ready
        while (Console.ReadLine() is string line)
        {
            switch (line)
            {
                case "order": checkout("Ada"); break;
                case "thread": new Thread(() => work(7)).Start(); break;
                case "spin": spin(); break;
                case "crash": explode(3); break;
                case "quit": return 7;
            }
        }
        return 0;
    }
}
