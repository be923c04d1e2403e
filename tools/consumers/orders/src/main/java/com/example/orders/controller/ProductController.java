package com.example.orders.controller;

import com.example.orders.client.StockClient;
import com.example.orders.common.Result;
import dev.resilience.annotation.RateLimited;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/products/{sku}")
public class ProductController {
    private final StockClient stock;

    public ProductController(StockClient stock) {
        this.stock = stock;
    }

    @GetMapping("/stock")
    public Result<Integer> stock(@PathVariable String sku) {
        return stock.available(sku);
    }

    @GetMapping("/delivery-days")
    public Result<Integer> deliveryDays(@PathVariable String sku) {
        return stock.deliveryDays(sku);
    }

    @GetMapping("/coupon")
    @RateLimited(rate = "1/h", per = "#sku", fallback = "noCoupon")
    public Result<String> coupon(@PathVariable String sku) {
        return Result.ok("10% off " + sku);
    }

    private Result<String> noCoupon(String sku) {
        return Result.error(410, "no coupon left for " + sku);
    }
}
