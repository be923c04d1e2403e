package com.example.orders.mapper;

import com.example.orders.entity.Order;
import dev.resilience.annotation.Timeout;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Select;

public interface OrderMapper {
    @Insert("insert into orders (id, user_id, sku, quantity) values (#{id}, #{userId}, #{sku}, #{quantity})")
    void insert(Order order);

    @Select("select id, user_id, sku, quantity from orders where user_id = #{userId}")
    List<Order> findByUser(String userId);

    @Timeout
    @Select("select count(*) from system_range(1, #{days}) d"
            + " where not exists (select 1 from orders o where datediff('DAY', o.created_at, now()) + 1 = d.x)")
    long countDaysWithoutOrders(long days);
}
