package com.example.orders.service;

import com.example.orders.client.StockClient;
import com.example.orders.entity.Order;
import com.example.orders.mapper.OrderMapper;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.RateLimited;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class OrderService {
    private final OrderMapper orders;
    private final StockClient stock;

    public OrderService(OrderMapper orders, StockClient stock) {
        this.orders = orders;
        this.stock = stock;
    }

    @RateLimited(name = "place-order", per = "user")
    @CircuitBreaker(name = "place-order")
    @Transactional
    public Order place(String userId, String sku, int quantity) {
        Order order = new Order(UUID.randomUUID().toString(), userId, sku, quantity);
        orders.insert(order);
        stock.deduct(sku, quantity).orThrow();
        return order;
    }

    public List<Order> list(String userId) {
        return orders.findByUser(userId);
    }

    public long daysWithoutOrders(long days) {
        return orders.countDaysWithoutOrders(days);
    }
}
