const colours = (...values) => values.map((value) => ({ value, is_selected: false, image: null }));

/** Products of our own, in the format of WebShop's items_shuffle files. */
export const ITEMS = [
  {
    asin: 'B000000001',
    name: 'Trailo Hiking Boots',
    category: 'fashion',
    query: 'Hiking Boots ',
    product_category: 'Clothing › Shoes › Boots',
    full_description: 'They have a Rubber Sole.',
    small_description: ['Fully waterproof', 'Made to last'],
    pricing: '$54.99',
    customization_options: { Color: colours('Navy Blue', 'Red/Black'), Size: colours('9', '10'), Width: null },
  },
  {
    asin: 'B000000002',
    name: 'Plodder Rain Boots',
    category: 'fashion',
    query: 'rain boots',
    product_category: 'Clothing › Shoes › Rainwear',
    full_description: '',
    small_description: 'Waterproof',
    pricing: '$120.00$1,140.00',
    customization_options: '',
  },
  {
    asin: 'B000000003',
    name: 'Steep Green Tea',
    category: 'grocery',
    query: 'tea',
    product_category: 'Grocery › Drinks',
    full_description: 'In a waterproof tin.',
    small_description: [],
    pricing: '',
    customization_options: {},
  },
];

const ATTRIBUTES = {
  B000000001: {
    attributes: ['water proof', 'rubber sole'],
    instruction: 'Find me waterproof boots',
    instruction_attributes: ['waterproof'],
  },
  B000000002: { attributes: ['waterproof'], instruction: 'Find me rain boots', instruction_attributes: ['waterproof'] },
  B000000003: { attributes: ['organic'] },
};

const HUMAN = {
  B000000001: [
    {
      instruction: 'i need blue boots with a rubber sole.',
      instruction_attributes: ['rubber sole'],
      instruction_options: ['blue'],
    },
    { instruction: 'anything', instruction_attributes: [], instruction_options: [] },
  ],
};

export const SHOP_FILES = {
  'items_shuffle_1000.json': ITEMS,
  'items_ins_v2_1000.json': ATTRIBUTES,
  'items_human_ins.json': HUMAN,
};
