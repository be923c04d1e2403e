package com.example.orders.mapper;

import org.apache.ibatis.annotations.Select;

public interface UserMapper {
    @Select("select id from users where token = #{token}")
    String findIdByToken(String token);
}
