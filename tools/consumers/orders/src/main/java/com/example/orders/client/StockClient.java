package com.example.orders.client;

import com.example.orders.common.Result;
import dev.resilience.annotation.Timeout;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;

@FeignClient(name = "stock", url = "${stock.url}", fallback = StockClientFallback.class)
public interface StockClient {
    @Timeout("1s")
    @GetMapping("/stock/{sku}")
    Result<Integer> available(@PathVariable("sku") String sku);

    @PostMapping("/stock/{sku}/deductions")
    Result<Void> deduct(@PathVariable("sku") String sku, @RequestParam("quantity") int quantity);

    @GetMapping("/stock/{sku}/delivery-days")
    Result<Integer> deliveryDays(@PathVariable("sku") String sku);
}
