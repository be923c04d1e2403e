package com.example.shop.everything;

interface Archive extends BaseRepository<Note> {}
