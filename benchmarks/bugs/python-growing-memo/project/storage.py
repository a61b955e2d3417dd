def sales_of(day):
    return [{"till": till, "cents": day * till} for till in range(300)]
