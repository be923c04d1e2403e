package com.example.orders.client;

import com.example.orders.common.Result;
import org.springframework.stereotype.Component;

@Component
public class StockClientFallback implements StockClient {
    private static final int USUAL_DELIVERY_DAYS = 7;

    @Override
    public Result<Integer> available(String sku) {
        return Result.ok(0);
    }

    @Override
    public Result<Void> deduct(String sku, int quantity) {
        return Result.error(503, "stock service unavailable");
    }

    @Override
    public Result<Integer> deliveryDays(String sku) {
        return Result.ok(USUAL_DELIVERY_DAYS);
    }
}
